// The sizes at which kernels change strategy. No result depends on them, but for the rounding of
// sums. Tests shrink them to drive every path with small inputs.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace fibril {

/// The ways to hold a flat index, narrowest first. plan/arithmetic.h gives their exact ranges.
enum class Arithmetic : std::uint8_t { word32, reciprocal, word64, word128, multiword };

/// How an operation moves entries. plan/kernels.h chooses.
enum class Kernel : std::uint8_t {
  stream,  ///< Decodes coordinates a tile at a time, through the layout pipeline.
  fibers,  ///< Reads entries in place, through a table of the fibers' starts.
};

struct Tuning {
  /// Entries decoded at a time. A column of them fits the first-level cache a few times.
  std::int64_t tile = 2048;

  /// The most terms of a fiber's sum that one thread takes. functions/sums.h has the order.
  std::int64_t chunk = 1 << 15;
  /// The fewest entries that are worth a thread.
  std::int64_t grain = 1 << 15;

  /// The most entries that are sorted in cache, and the number that partitioning aims for.
  std::int64_t segment_limit = 1 << 16;
  std::int64_t segment_goal = 1 << 13;

  /// The most entries whose arrays may still be in some cache when they are next read.
  std::int64_t cached_entries = 1 << 20;
  /// The most bytes that a core's own cache is expected to hold.
  std::int64_t cached_bytes = 1 << 19;
  /// The most bytes of freed buffers that are kept for the next call.
  std::int64_t spare_bytes = 1 << 26;

  /// The widest digit of a partition pass. Each of its values is a stream of writes.
  int partition_bits = 12;

  /// Bytes of text that a thread parses or formats at a time.
  std::int64_t text_chunk = 1 << 18;

  /// A sparse product with at most this many columns indexes them directly, with a bit for each,
  /// however few of them are used.
  std::int64_t direct_columns = 1 << 22;

  /// The most blocks in a GPU's grid. Threads stride over whatever is left.
  std::int64_t grid_blocks = 1 << 14;

  /// Bytes of dense cells that a GPU's block writes at a time. The tiles of all blocks together
  /// must fit the GPU's cache.
  std::int64_t dense_tile = 1 << 14;

  /// A GPU's block holds the terms of at most four times this many entries in its shared memory.
  int staged_rounds = 1 << 12;

  /// A GPU's warp folds at most so many of a run's entries for each of its threads.
  std::int64_t warp_piece_rounds = 128;

  /// How many cells of an element-wise function's dense operands, broadcast together, are processed
  /// at a time.
  std::int64_t background_tile = 1 << 20;
  /// The most bytes that one request may ask for, however much is free.
  std::int64_t memory_limit = std::numeric_limits<std::int64_t>::max();

  Arithmetic narrowest_arithmetic = Arithmetic::word32;
  /// The most bits of coordinates in each of the two words that a merge may pack into a key.
  int key_bits = 63;
  /// Overrides the choice of kernel. `fibers` builds a table of starts unless it would be huge, and
  /// `stream` never builds a table.
  std::optional<Kernel> forced_kernel{};
  /// The widest registers to use, if the processor has them: 16, 32 or 64.
  int vector_bytes = 64;

  /// If false, every layout change sorts whole keys. Tests compare the faster paths with this plain
  /// pipeline.
  bool use_known_order = true;

  /// A callback that receives the name of each kernel that runs, so that a test can check which
  /// kernel ran.
  void (*trace)(std::string_view step) = nullptr;
};

/// Changed only by tests, and never while an operation runs.
inline constinit Tuning tuning{};

}  // namespace fibril
