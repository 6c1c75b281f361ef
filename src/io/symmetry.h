// Matrices of which a file stores one triangle.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>

#include "core/natural.h"
#include "io/file.h"

namespace fibril::io {

enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// How many cells a dense (array) Matrix Market file of this shape and symmetry lists.
Natural stored_cells(const Shape& shape, Symmetry symmetry);

/// The nonzero cells of a lower triangle that is listed column by column.
Tensor from_lower_triangle(const Array& cells, std::int64_t size, Symmetry symmetry);

/// The whole of a square matrix, as COO. Entries may come from either triangle, but a cell and its
/// mirror image cannot both be stored, and a skew-symmetric diagonal must be zero.
Tensor mirror(const Tensor& triangle, Symmetry symmetry, const Path& path);

}  // namespace fibril::io
