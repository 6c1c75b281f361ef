// One tensor from several that each cover a box of it.
#pragma once

#include <span>

#include "core/tensor.h"

namespace fibril {

/// Piece k lies from corners[k] on, and must end within the shape. Pieces are cast to the fill's
/// dtype, and where they overlap their entries are summed.
Tensor place_pieces(std::span<const Tensor> pieces, std::span<const Shape> corners,
                    const Layout& target, const Scalar& fill);

}  // namespace fibril
