// What becomes of a product's sums: adding up those of several chunks, and writing them out.
#pragma once

#include <fibril/scalar.h>

#include <optional>

#include "core/buffer.h"
#include "core/function_ref.h"
#include "core/parallel.h"

namespace fibril::cpu {

/// Where sums go: cells = alpha * sums + beta * cells, rounded once.
struct Destination {
  struct Scales {
    Scalar alpha;
    Scalar beta;  ///< If it is zero, the cells are not read.
  };

  MutableArrayView cells;
  std::optional<Scales> scales{};

  /// Whether sums of this dtype are the cells as they stand, and may be made in their place.
  bool takes(Dtype sums) const { return !scales && cells.dtype() == sums; }

  void* at(std::int64_t cell) const {
    return static_cast<std::byte*>(cells.data()) + (cell * itemsize(cells.dtype()));
  }

  /// Writes the sums, which it may change, to the cells from `first` on.
  void write(MutableArrayView sums, std::int64_t first) const;
};

/// sums[i] += more[i].
void add_sums(MutableArrayView sums, const void* more);

/// Calls `work(chunk, sums)` for each chunk with cleared sums of its own, and adds those up in
/// order. Only one set for each thread is held at a time, and the threads change no bit.
void sum_chunks(int chunks, int threads, MutableArrayView totals,
                FunctionRef<void(int chunk, void* sums)> work);

}  // namespace fibril::cpu
