// Products of fibers with dense rows, and with other fibers.
#pragma once

#include <optional>

#include "backend/fibers/fibers.h"

namespace fibril::fibers {

/// In all of these the operands have one dtype, which is also the result's: float32, or a wide one.
/// Sums are wide, and rounded once.

/// Row f of the result is the sum, over the entries of fiber f, of the value times the row of
/// `rows` that its coordinate names. Rows are `width` cells long. This is CSR times a matrix.
Array gather_rows(const Fibers& source, const Array& rows, std::int64_t width);

/// Each entry of fiber f adds its value times row f of `rows` to the row of the result that its
/// coordinate names. This is CSC times a matrix.
Array scatter_rows(const Fibers& source, const Array& rows, std::int64_t width);

/// `gather_rows` where the rows are fibers too (Gustavson, 1978). Each thread takes a dense row of
/// the result. Nothing if the entries are too many.
std::optional<Fibers> multiply(const Fibers& left, const Fibers& right);

}  // namespace fibril::fibers
