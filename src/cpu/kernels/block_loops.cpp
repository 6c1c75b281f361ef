// Multiplying blocks by dense rows. Several rows of sums stay in registers together, so that each
// dense row is loaded once for all of them.
#include "cpu/kernels/row_loops.h"
#include "cpu/simd/strip.h"

namespace fibril::fibers {
namespace {

/// One axis of a block.
struct BlockAxis {
  std::int64_t extent;
  std::int64_t stride;
};

template <class Value, class Sum>
struct BlockLoops {
  NarrowPattern pattern;
  const Value* values;
  const Value* rows;
  Sum* sums;
  std::int64_t width;
  BlockAxis kept;
  BlockAxis summed;
  Range fibers;
  bool scatters;
  std::optional<Range> window;

  /// Computes rows [first, first + Height) of each block's sums. `Depth` is the summed extent, or 0
  /// if that extent is only known at run time.
  template <int Height, int Depth, class Strip>
  void run(Strip strip, std::int64_t column, std::int64_t first) const {
    const std::int64_t depth = Depth > 0 ? Depth : summed.extent;
    const std::int64_t cells = kept.extent * depth;
    std::array<typename Strip::Cells, Height> totals{};
    const auto add_block = [&](std::int64_t entry, std::int64_t group) {
      const Value* block = values + (entry * cells) + (first * kept.stride);
      const Value* row = rows + (group * depth * width) + column;
      for (std::int64_t k = 0; k < depth; ++k, block += summed.stride, row += width) {
        const auto loaded = strip.load(row);
        cpu::unrolled<Height>([&](int r) {
          Strip::template add_product<may_fuse<Value>>(
              totals[r], Strip::repeat(block[r * kept.stride]), loaded);
        });
      }
    };
    const auto sums_of = [&](std::int64_t group, int r) {
      return sums + (((group * kept.extent) + first + r) * width) + column;
    };
    const auto store = [&](std::int64_t group) {
      cpu::unrolled<Height>([&](int r) { strip.store(totals[r], sums_of(group, r)); });
    };
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end && !scatters; ++fiber) {
      totals = {};
      for (std::int64_t i = pattern.starts[fiber]; i < pattern.starts[fiber + 1]; ++i) {
        add_block(i, pattern.inner[i]);
      }
      store(fiber - fibers.begin);
    }
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end && scatters; ++fiber) {
      const Range entries = entries_of(pattern, fiber, window);
      for (std::int64_t i = entries.begin; i < entries.end; ++i) {
        cpu::unrolled<Height>([&](int r) { totals[r] = strip.load(sums_of(pattern.inner[i], r)); });
        add_block(i, fiber);
        store(pattern.inner[i]);
      }
    }
  }

  /// Multiplies square blocks of this side by a vector, or returns false if the operands have
  /// another shape. Meshes have such blocks, and looping over one would cost more than its
  /// arithmetic.
  template <int Side>
  bool run_square() const {
    if (width != 1 || kept.extent != Side || summed.extent != Side) return false;
    cpu::with_any_processor([*this] { run<Side, Side>(cpu::Strip<Sum, 1, 1, false>(1), 0, 0); });
    return true;
  }

  template <int Height>
  void run_rows(std::int64_t& first) const {
    for (; first + Height <= kept.extent; first += Height) {
      cpu::for_strips<Sum, 2, 1>(width, [*this, first](auto strip, std::int64_t column) {
        this->template run<Height, 0>(strip, column, first);
      });
    }
  }

  void run_all() const {
    std::int64_t first = 0;
    if constexpr (std::floating_point<Sum>) {
      if (run_square<2>() || run_square<3>() || run_square<4>()) return;
      run_rows<4>(first);
      run_rows<2>(first);
    }
    run_rows<1>(first);
  }
};

void run_block_loops(const RowOperands& operands, Range fibers, bool scatters,
                     std::optional<Range> window, void* sums) {
  const BlockShape block = operands.block;
  const BlockAxis outer{block.outer, block.outer_stride()};
  const BlockAxis inner{block.inner, block.inner_stride()};
  operands.types.visit([&]<class Value, class Sum>() {
    BlockLoops<Value, Sum>{.pattern = operands.pattern,
                           .values = static_cast<const Value*>(operands.values),
                           .rows = static_cast<const Value*>(operands.rows),
                           .sums = static_cast<Sum*>(sums),
                           .width = operands.width,
                           .kept = scatters ? inner : outer,
                           .summed = scatters ? outer : inner,
                           .fibers = fibers,
                           .scatters = scatters,
                           .window = window}
        .run_all();
  });
}

}  // namespace

void gather_blocks_loop(const RowOperands& operands, Range fibers, void* sums) {
  run_block_loops(operands, fibers, false, std::nullopt, sums);
}

void scatter_blocks_loop(const RowOperands& operands, Range fibers, std::optional<Range> window,
                         void* sums) {
  run_block_loops(operands, fibers, true, window, sums);
}

}  // namespace fibril::fibers
