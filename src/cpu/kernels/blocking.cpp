// Converting between plain fibers and fibers of blocks.
#include "cpu/kernels/blocks.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/sort.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {
namespace {

/// Calls `visit(extent)`, with the extents of small blocks known at compile time.
template <class Visit>
void visit_extent(std::int64_t extent, Visit visit) {
  if (extent == 2) return visit(std::integral_constant<Index32, 2>{});
  if (extent == 3) return visit(std::integral_constant<Index32, 3>{});
  if (extent == 4) return visit(std::integral_constant<Index32, 4>{});
  visit(static_cast<Index32>(extent));
}

/// Lists the blocks that the entries of a group of fibers fall into. Each thread has its own.
class BlockFinder {
 public:
  BlockFinder(const Fibers& source, BlockShape shape)
      : pattern_(source.narrow_pattern()), shape_(shape), marks_(source.extent / shape.inner, -1) {}

  /// The group's blocks, in no particular order. Call this at most once for each group.
  std::span<const Index32> find(std::int64_t group) {
    const Range entries{pattern_.starts[group * shape_.outer],
                        pattern_.starts[(group + 1) * shape_.outer]};
    if (std::ssize(found_) < entries.size() + Ranker::overrun)
      found_.resize(entries.size() + Ranker::overrun);
    Index32* next = found_.data();
    visit_extent(shape_.inner, [&, marks = marks_.data(), inner = pattern_.inner](auto width) {
      for (std::int64_t i = entries.begin; i < entries.end; ++i) {
        const Index32 block = *next = inner[i] / width;
        next += std::exchange(marks[block], static_cast<Index32>(group)) != group ? 1 : 0;
      }
    });
    return {found_.data(), next};
  }

 private:
  NarrowPattern pattern_;
  BlockShape shape_;
  std::vector<Index32> marks_;
  std::vector<Index32> found_;
};

template <class Value>
void write_blocks(const Fibers& source, BlockShape shape, Range groups, const Index32* starts,
                  Value fill, NarrowOutput<Value> to) {
  const NarrowPattern pattern = source.narrow_pattern();
  const Value* values = elements<Value>(source.values);
  BlockFinder finder(source, shape);
  Ranker ranker;
  const Buffer table(Dtype::int32, source.extent / shape.inner);
  auto* places = table.data<Index32>();
  for (std::int64_t group = groups.begin; group < groups.end; ++group) {
    const std::span<const Index32> found = finder.find(group);
    const Index32* ranks = cpu::vectorized(
        [&] { return ranker.rank(found.data(), static_cast<Index32>(found.size())); });
    for (const Index32 block : found) to.inner[places[block] = starts[group] + *ranks++] = block;
    std::fill_n(to.values + (starts[group] * shape.cells()), found.size() * shape.cells(), fill);
    visit_extent(shape.inner, [=](auto width) {
      for (std::int64_t row = 0, fiber = group * shape.outer; row < shape.outer; ++row, ++fiber) {
        Value* cells = to.values + (row * shape.outer_stride());
        for (std::int64_t i = pattern.starts[fiber], end = pattern.starts[fiber + 1]; i < end;
             ++i) {
          const Index32 column = pattern.inner[i];
          cells[(places[column / width] * shape.cells()) +
                (column % width * shape.inner_stride())] = values[i];
        }
      }
    });
  }
}

}  // namespace

Fibers split_blocks(const Blocks& source) {
  const NarrowPattern grid = source.grid.narrow_pattern();
  const BlockShape shape = source.shape;
  const Buffer starts(Dtype::int32, (source.grid.count() * shape.outer) + 1);
  starts.data<Index32>()[starts.size() - 1] = static_cast<Index32>(source.grid.values.size());
  const Buffer inner(Dtype::int32, source.grid.values.size());
  const Buffer values(source.grid.values.dtype(), inner.size());
  const auto split = [&]<class Value>(NarrowOutput<Value> to, auto width, Range groups) {
    const Value* blocks = elements<Value>(source.grid.values);
    Index32* start = starts.data<Index32>() + (groups.begin * shape.outer);
    std::int64_t place = grid.starts[groups.begin] * shape.cells();
    for (std::int64_t group = groups.begin; group < groups.end; ++group) {
      const Range own{grid.starts[group], grid.starts[group + 1]};
      for (std::int64_t row = 0; row < shape.outer; ++row) {
        *start++ = static_cast<Index32>(place);
        for (std::int64_t i = own.begin; i < own.end; ++i, place += width) {
          const Value* cells = blocks + (i * shape.cells()) + (row * shape.outer_stride());
          const Index32 first = grid.inner[i] * width;
          for (Index32 k = 0; k < width; ++k) to.inner[place + k] = first + k;
          for (Index32 k = 0; k < width; ++k)
            to.values[place + k] = cells[k * shape.inner_stride()];
        }
      }
    }
  };
  Shares(grid.starts, source.grid.count(), shape.cells()).run([&](int, Range groups) {
    cpu::visit_width(values.width(), [&](auto size) {
      visit_extent(shape.inner, [&](auto width) {
        split(NarrowOutput<Bytes<size>>{inner.data<Index32>(), values.data<Bytes<size>>()}, width,
              groups);
      });
    });
  });
  return {starts.array(), inner.array(), values.array(), source.grid.extent * shape.inner};
}

std::optional<Blocks> join_into_blocks(const Fibers& source, BlockShape shape, const Scalar& fill) {
  const Array group_starts = every_nth_start(source.starts, shape.outer);
  const Shares shares(elements<Index32>(group_starts), group_starts.size() - 1, 4);
  const Buffer lengths(Dtype::int32, group_starts.size());
  shares.run([&](int, Range groups) {
    BlockFinder finder(source, shape);
    for (std::int64_t group = groups.begin; group < groups.end; ++group) {
      lengths.data<Index32>()[group + 1] = static_cast<Index32>(finder.find(group).size());
    }
  });
  const Array starts = accumulate_lengths(lengths);
  const std::int64_t count = elements<Index32>(starts)[starts.size() - 1];
  if (count > largest_index32 / shape.cells()) return std::nullopt;
  require_room(count, shape.cells() * itemsize(fill.dtype()), "the blocks");
  const Buffer inner(Dtype::int32, count);
  const Buffer cells(fill.dtype(), count * shape.cells());
  cpu::visit_width(cells.width(), [&](auto size) {
    using Value = Bytes<size>;
    shares.run([&](int, Range groups) {
      write_blocks<Value>(source, shape, groups, elements<Index32>(starts),
                          *static_cast<const Value*>(fill.data()),
                          {inner.data<Index32>(), cells.data<Value>()});
    });
  });
  return Blocks{{starts, inner.array(), cells.array(), source.extent / shape.inner}, shape};
}

}  // namespace fibril::fibers
