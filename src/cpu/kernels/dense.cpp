#include "cpu/kernels/dense.h"

#include "cpu/kernels/executor.h"
#include "plan/kernels.h"

namespace fibril::fibers {

DenseMap::DenseMap(const Layout& layout, const Shape& by_axis)
    : inner_stride(by_axis[layout.levels().back().axis]) {
  std::int64_t size = 1;
  for (int level = layout.level_count() - 2; level >= 0; --level) {
    const std::int64_t stride = by_axis[layout.levels()[level].axis];
    if (size > 1 && stride != size * top_stride)
      lower.push_back({std::exchange(size, 1), top_stride});
    if (size == 1) top_stride = stride;
    size *= layout.level_sizes()[level];
  }
}

void write_cells(const Fibers& source, const DenseMap& map, void* cells, std::int64_t count) {
  // The first write to a fresh page clears it, which may be most of the work.
  const std::int64_t weight = std::clamp<std::int64_t>(count / 8 / (source.entries() + 1), 1, 64);
  cpu::visit_width(itemsize(source.values.dtype()), [&](auto size) {
    using Value = Bytes<size>;
    for_fibers(
        source,
        [&map, pattern = source.pattern(), values = elements<Value>(source.values),
         to = static_cast<Value*>(cells), step = map.inner_stride](std::int64_t fiber) {
          Value* row = to + map.offset_of(fiber);
          pattern.inner.visit([=, entries = pattern[fiber]](const auto* inner) {
            for (auto i = entries.begin; i < entries.end; ++i) row[inner[i] * step] = values[i];
          });
        },
        weight);
  });
}

Array read_cells(const Fibers& source, const DenseMap& map, const Array& cells) {
  trace("read_cells");
  const Buffer found(cells.dtype(), source.entries());
  const std::int64_t step = map.inner_stride;
  const bool varies_by_fiber = map.top_stride != 0 || !map.lower.empty();
  cpu::visit_width(found.width(), [&](auto size) {
    using Value = Bytes<size>;
    const Value* from = elements<Value>(cells);
    Value* to = found.data<Value>();
    const auto read = [=, all = Indices(source.inner)](const Value* row, Range entries) {
      all.visit([=](const auto* inner) {
        for (std::int64_t i = entries.begin; i < entries.end; ++i) to[i] = row[inner[i] * step];
      });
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
