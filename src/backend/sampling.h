// Sampling a product: computing it at the entries of a mask, and nowhere else.
#pragma once

#include <fibril/tensor.h>

namespace fibril {

/// An operand whose fill is zero.
struct SampledOperand {
  Tensor tensor;
  Axes keys;       ///< The operand's axes that the mask has too.
  Axes mask_axes;  ///< The mask's axis for each of `keys`.
  /// The operand's other axes, except any of extent 1. All operands list them in matching order.
  Axes summed;
};

/// Both arrays have an element for each entry of the mask, in the mask's storage order.
struct Samples {
  Array sums;
  Array reached;  ///< Whether the sum has any term. If not, the product does not store the cell.
};

}  // namespace fibril
