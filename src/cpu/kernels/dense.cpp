#include "cpu/kernels/dense.h"

#include "cpu/kernels/executor.h"

namespace fibril::fibers {

DenseMap::DenseMap(const Layout& layout, const Shape& by_axis) : sizes(layout.level_sizes()) {
  strides.reserve(sizes.size());
  for (const Level& level : layout.levels()) strides.push_back(by_axis[level.axis]);
}

void write_cells(const Fibers& source, const DenseMap& map, void* cells, std::int64_t count) {
  // The first write to a fresh page clears it, which may be most of the work.
  const std::int64_t weight = std::clamp<std::int64_t>(count / 8 / (source.entries() + 1), 1, 64);
  cpu::visit_width(itemsize(source.values.dtype()), [&](auto size) {
    using Value = Bytes<size>;
    for_fibers(
        source,
        [&map, pattern = source.pattern(), values = elements<Value>(source.values),
         to = static_cast<Value*>(cells), step = map.strides.back()](std::int64_t fiber) {
          Value* row = to + map.offset_of(fiber);
          for (std::int64_t i = pattern.starts[fiber], end = pattern.starts[fiber + 1]; i < end;
               ++i) {
            row[pattern.inner[i] * step] = values[i];
          }
        },
        weight);
  });
}

Array read_cells(const Fibers& source, const DenseMap& map, const Array& cells) {
  const Buffer found(cells.dtype(), source.entries());
  const std::int64_t step = map.strides.back();
  const bool varies_by_fiber =
      std::any_of(map.strides.begin(), map.strides.end() - 1, std::identity{});
  cpu::visit_width(found.width(), [&](auto size) {
    using Value = Bytes<size>;
    const Value* from = elements<Value>(cells);
    Value* to = found.data<Value>();
    const auto read = [=, inner = source.pattern().inner](const Value* row, Range entries) {
      for (std::int64_t i = entries.begin; i < entries.end; ++i) to[i] = row[inner[i] * step];
    };
    if (!varies_by_fiber) return for_each_part(found.size(), [=](Range part) { read(from, part); });
    for_pieces(source.starts, [=, &map](std::int64_t fiber, Range entries, std::int64_t limit) {
      const Value* row = from + map.offset_of(fiber);
      step == 0 ? fill_run(*row, to, entries, limit) : read(row, entries);
    });
  });
  return found.array();
}

}  // namespace fibril::fibers
