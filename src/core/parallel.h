// Cutting work into parts for threads, and parts into tiles for the cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "core/function_ref.h"
#include "core/interrupt.h"
#include "core/tuning.h"

namespace fibril {

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  constexpr std::int64_t size() const { return end - begin; }
  friend bool operator==(const Range&, const Range&) = default;
};

constexpr std::int64_t ceil_div(std::int64_t dividend, std::int64_t divisor) {
  return (dividend / divisor) + (dividend % divisor != 0 ? 1 : 0);
}

/// The start of part number `part`, when [0, count) is cut into `parts` nearly equal parts.
constexpr std::int64_t part_start(std::int64_t count, int parts, std::int64_t part) {
  return (count / parts * part) + std::min(part, count % parts);
}

/// How many threads `count` items deserve: one for small work, and one inside another task.
int threads_for(std::int64_t count);

/// Runs tasks 0 to `count - 1` on up to `threads` threads. The caller may run them all, so no task
/// may wait for a later task. Once a task throws, no more are started, and the error of the
/// lowest-numbered task is rethrown.
void parallel_for(std::int64_t count, int threads, FunctionRef<void(std::int64_t)> task);

/// One contiguous part of [0, count) per thread. Finer interleaving would have two threads fault
/// in, and both clear, the same huge page of a fresh output.
class Parts {
 public:
  explicit Parts(std::int64_t count) : Parts(count, threads_for(count)) {}
  Parts(std::int64_t count, int parts) : count_(count), parts_(parts) {}

  int size() const { return parts_; }
  Range operator[](int part) const { return {start(part), start(part + 1)}; }

  /// Calls `work(part, range)` for every part, in parallel.
  template <class Work>
  void run(Work work) const {
    if (parts_ == 1) return work(0, Range{0, count_});
    parallel_for(parts_, parts_, [&](std::int64_t task) {
      const int part = static_cast<int>(task);
      work(part, (*this)[part]);
    });
  }

 private:
  std::int64_t start(int part) const { return part_start(count_, parts_, part); }

  std::int64_t count_;
  int parts_;
};

/// Calls `work(range)` on parts that cover [0, count), in parallel.
template <class Work>
void for_each_part(std::int64_t count, Work work) {
  if (count > 0) Parts(count).run([&](int /*part*/, Range range) { work(range); });
}

/// Like `for_each_part`, but each part consists of whole tiles. Sums need this, because their tiles
/// must not depend on the number of threads.
template <class Work>
void for_each_tiled_part(std::int64_t count, Work work) {
  Parts(ceil_div(count, tuning.tile), threads_for(count)).run([&](int /*part*/, Range tiles) {
    if (tiles.size() == 0) return;
    work(Range{tiles.begin * tuning.tile, std::min(count, tiles.end * tuning.tile)});
  });
}

/// The number of chunks for summing unsorted entries into `rows` rows, where each chunk has its own
/// totals. Returns nothing if the totals would outweigh the entries, which should then be sorted.
std::optional<int> private_chunks(std::int64_t entries, std::int64_t rows, std::int64_t row_width);

/// Calls `work(tile)` on tiles that cover the range, in order.
template <class Work>
void for_each_tile(Range range, Work work) {
  for (std::int64_t begin = range.begin; begin < range.end; begin += tuning.tile) {
    Interruption::poll();
    work(Range{begin, std::min(range.end, begin + tuning.tile)});
  }
}

/// Calls `work(piece, range within the piece, offset within range)` for each piece of a sequence
/// that `range` overlaps. `starts` holds the start of each piece, and then the end of the last.
template <class Work>
void for_each_piece(std::span<const std::int64_t> starts, Range range, Work work) {
  std::size_t piece = std::ranges::upper_bound(starts, range.begin) - starts.begin() - 1;
  for (std::int64_t begin = range.begin; begin < range.end; begin = starts[++piece]) {
    const std::int64_t end = std::min(range.end, starts[piece + 1]);
    work(piece, Range{begin - starts[piece], end - starts[piece]}, begin - range.begin);
  }
}

}  // namespace fibril
