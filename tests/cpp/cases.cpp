#include "cases.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace fibril::test {

Case::Case(int seed) : random_(seed) {
  set_num_threads(pick({1, 2, 3, 7}));
  if (one_in(8)) return;
  tuning.tile = pick({1, 3, 16, 1024});
  tuning.grain = pick({2, 16, 1 << 15});
  tuning.segment_goal = pick({1, 4, 60});
  tuning.segment_limit = tuning.segment_goal * pick({1, 2, 8});
  tuning.cached_entries = pick({0, 40, 1 << 20});
  tuning.partition_bits = pick({1, 3, 12});
  tuning.text_chunk = pick({1, 7, 1 << 18});
  tuning.direct_columns = pick({0, 1 << 22});
  tuning.narrowest_arithmetic = static_cast<Arithmetic>(one_in(2) ? 0 : between(0, 4));
  tuning.vector_bytes = pick({16, 32, 64});
  tuning.cached_bytes = pick({0, 1 << 19});
  tuning.use_known_order = !one_in(6);
  tuning.chunk = pick({2, 20, 1 << 15});
  tuning.background_tile = pick({7, 1 << 20});
  tuning.key_bits = pick({0, 6, 63});
  if (one_in(2)) tuning.forced_kernel = pick({Kernel::stream, Kernel::fibers});
}

std::int64_t Case::between(std::int64_t low, std::int64_t high) {
  // The standard distributions differ between libraries, and a seed should not.
  return low + static_cast<std::int64_t>(random_() % (static_cast<std::uint64_t>(high - low) + 1));
}

/// Deals the factors out to axes.
Shape Case::grouped(Indices factors) {
  Shape shape(between(factors.empty() ? 0 : 1, 4), 1);
  if (one_in(2)) std::ranges::reverse(factors);
  for (const std::int64_t factor : factors) {
    std::int64_t& extent = shape[between(0, std::ssize(shape) - 1)];
    if (factor == 0 || extent <= std::numeric_limits<std::int64_t>::max() / factor) {
      extent *= factor;
    } else {
      shape.push_back(factor);
    }
  }
  return shape;
}

std::pair<Shape, Shape> Case::small_shapes() {
  Indices factors(between(0, 6));
  for (std::int64_t& factor : factors) factor = one_in(60) ? 0 : pick({2, 2, 3, 3, 5});
  return {grouped(factors), grouped(factors)};
}

std::pair<Shape, Shape> Case::huge_shapes() {
  Indices factors(between(1, 8));
  for (std::int64_t& factor : factors) {
    const std::int64_t power = std::int64_t{1} << pick({2, 8, 16, 25, 31, 32, 50, 62});
    factor = one_in(2) ? power + between(-1, 1) : between(2, power);
  }
  return {grouped(factors), grouped(factors)};
}

Axes Case::permutation(std::size_t rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  for (std::int64_t i = 1; i < std::ssize(axes); ++i) std::swap(axes[i], axes[between(0, i)]);
  return axes;
}

Dtype Case::dtype() { return static_cast<Dtype>(between(1, static_cast<int>(Dtype::complex128))); }

Format Case::format(std::size_t rank, bool padded) {
  if (one_in(4)) return Format(pick({"coo", "csf"})).with_ndim(static_cast<int>(rank));
  std::vector<Level> levels;
  for (int axis = 0; axis < static_cast<int>(rank); ++axis) {
    if (one_in(5)) {
      const std::int64_t block = between(2, 4);
      levels.push_back({.axis = axis, .part = AxisPart::floordiv, .block = block});
      levels.push_back({.axis = axis, .part = AxisPart::mod, .block = block});
    } else {
      levels.push_back({.axis = axis});
    }
  }
  if (one_in(2)) {
    const std::vector<Level> in_order = levels;
    std::ranges::transform(permutation(levels.size()), levels.begin(),
                           [&](int l) { return in_order[l]; });
  }
  for (std::size_t l = 0; l < levels.size(); ++l) {
    Level& level = levels[l];
    const bool is_last = l + 1 == levels.size();
    if (l > 0 && !levels[l - 1].unique) {
      level.kind = LevelKind::singleton;
    } else if (is_last && level.part == AxisPart::mod && one_in(3)) {
      level.kind = LevelKind::structured;
      level.slots = level.block;  // Random entries may fill a group.
    } else if ((padded || level.part == AxisPart::mod) && one_in(3)) {
      continue;
    } else {
      level.kind = one_in(5) ? LevelKind::loose_compressed : LevelKind::compressed;
    }
    level.unique = is_last || !one_in(3);
  }
  return Format(std::move(levels));
}

Cell Case::cell(const Shape& shape) {
  Cell cell;
  for (const std::int64_t extent : shape) {
    cell.push_back(one_in(3) ? pick({std::int64_t{0}, extent - 1}) : between(0, extent - 1));
  }
  return cell;
}

Reference Case::reference(const Shape& shape, std::int64_t most_entries) {
  Reference reference{.shape = shape, .fill = one_in(4) ? 3.0 : 0.0};
  if (std::ranges::count(shape, 0) > 0) return reference;
  for (std::int64_t i = between(0, pick({std::int64_t{4}, most_entries})); i > 0; --i) {
    reference.entries[cell(shape)] = static_cast<double>(between(0, 100));
  }
  return reference;
}

}  // namespace fibril::test
