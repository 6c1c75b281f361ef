#include "cpu/kernels/copies.h"

#include <vector>

#include "core/buffer.h"
#include "cpu/kernels/indices.h"

namespace fibril::cpu {

Copies copies_of(const Array& coordinates, FunctionRef<Range(std::int64_t)> destinations,
                 int bytes_each) {
  const Array wide_enough = fibers::at_least_32_bits(coordinates);
  const fibers::Indices old = wide_enough;
  const Parts parts(coordinates.size());
  const auto for_entries = [&](Range part, auto visit) {
    for_each_tile(part, [&](Range tile) {
      // Neighbouring entries often have the same coordinate, so its destinations are reused.
      Range to;
      for (std::int64_t entry = tile.begin; entry < tile.end; ++entry) {
        if (entry == tile.begin || old[entry] != old[entry - 1]) to = destinations(old[entry]);
        visit(entry, to);
      }
    });
  };

  std::vector<double> counts(parts.size());  // Exact for any number that fits in memory.
  parts.run([&](int part, Range own) {
    double count = 0;
    for_entries(own, [&](std::int64_t, Range to) { count += static_cast<double>(to.size()); });
    counts[part] = count;
  });
  std::vector<std::int64_t> before{0};
  for (const double count : counts) {
    before.push_back(before.back() + static_cast<std::int64_t>(std::min(count, 0x1p52)));
  }
  require_room(before.back(), bytes_each, "the result");

  const Buffer sources(Dtype::int64, before.back());
  const Buffer moved(Dtype::int64, before.back());
  parts.run([&](int part, Range own) {
    std::int64_t copy = before[part];
    for_entries(own, [&](std::int64_t entry, Range to) {
      for (std::int64_t coordinate = to.begin; coordinate < to.end; ++coordinate, ++copy) {
        sources.data<std::int64_t>()[copy] = entry;
        moved.data<std::int64_t>()[copy] = coordinate;
      }
    });
  });
  return {sources.array(), moved.array()};
}

}  // namespace fibril::cpu
