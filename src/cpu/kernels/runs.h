// Fibers for any tensor without blocks, however vast: runs of entries that share their first few
// levels. Unlike `Fibers` they may leave out the empty ones, and their indices may be int64.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/parallel.h"
#include "core/tensor.h"

namespace fibril::fibers {

/// Of each run, and last the number of entries.
using Starts = std::span<const std::int64_t>;

class Runs {
 public:
  /// Each spans the last `levels` levels.
  explicit Runs(const Tensor& tensor, int levels = 1);

  const Array& starts_array() const { return starts_; }
  Starts starts() const { return starts_.as<std::int64_t>(); }

  /// Each run's coordinates, by level.
  std::vector<Array> outer() const;

  /// Each entry's coordinate on the last level, as int64.
  Array inner() const;

  /// New entries in the same runs, as lists in the order of the tensor's levels. The starts are
  /// int64, and the last level has that extent.
  Tensor rebuild(const Array& starts, const Array& inner, const Array& values, const Scalar& fill,
                 std::int64_t extent) const;

 private:
  Tensor tensor_;
  bool are_fibers_;
  Array starts_;
  std::vector<Array> outer_;  // Unless they are fibers, which count through every cell.
};

/// Calls `kernel(run, its entries)` for each, in parallel. Each thread has a copy of the kernel,
/// which may therefore keep room to work in.
template <class Kernel>
void for_runs(Starts starts, Kernel kernel) {
  const Parts parts(starts.back(), threads_for(4 * starts.back()));
  const auto first_of = [&](std::int64_t entry) {
    return std::ranges::lower_bound(starts, entry) - starts.begin();
  };
  parts.run([&](int part, Range entries) {
    Kernel own = kernel;
    const auto end = part + 1 == parts.size() ? std::ssize(starts) - 1 : first_of(entries.end);
    std::int64_t polled = entries.begin;
    for (std::int64_t run = first_of(entries.begin); run < end; ++run) {
      own(run, Range{starts[run], starts[run + 1]});
      if (starts[run + 1] - polled < tuning.chunk) continue;
      Interruption::poll();
      polled = starts[run + 1];
    }
  });
}

}  // namespace fibril::fibers
