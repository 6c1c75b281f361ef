// Storing a tensor so that its entries can be found by some of their coordinates.
#pragma once

#include <fibril/tensor.h>

namespace fibril {

struct Lookup {
  /// Prepares for `probes` searches on `axes`. If the tensor's levels already suit those searches,
  /// `table` is the tensor itself. Otherwise this costs a change of layout.
  Lookup(const Tensor& tensor, const Axes& axes, std::int64_t probes);

  /// The axes in the order of the table's first levels. Probes must give coordinates in this order.
  Axes keys;

  /// The tensor to search. It has no blocks, so its slots are its entries.
  Tensor table;
};

}  // namespace fibril
