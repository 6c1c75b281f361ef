// Storing a tensor so that its entries can be found by some of their coordinates.
#pragma once

#include <fibril/tensor.h>

namespace fibril {

struct Lookup {
  /// The tensor itself, if its levels already suit that many probes.
  Lookup(const Tensor& tensor, const Axes& axes, std::int64_t probes);

  /// The axes in the order of the table's first levels, which is the one that probes need.
  Axes keys;

  /// It has no blocks, so its slots are its entries.
  Tensor table;
};

}  // namespace fibril
