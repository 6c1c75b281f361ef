// Sampling a product: computing it at the entries of a mask, and nowhere else.
#pragma once

#include <fibril/tensor.h>

namespace fibril {

/// An operand whose fill is zero.
struct SampledOperand {
  Tensor tensor;
  Axes keys;       ///< Its axes that the mask has too,
  Axes mask_axes;  ///< and which of the mask's those are.
  Axes summed;     ///< Its other axes, but for any of extent 1. All operands list them alike.
};

/// One of each for each entry of the mask, in its storage order.
struct Samples {
  Array sums;
  Array reached;  ///< Whether the sum has any term. If not, the product does not store the cell.
};

}  // namespace fibril
