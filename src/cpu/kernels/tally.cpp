#include "cpu/kernels/tally.h"

#include <algorithm>
#include <bit>

#include "cpu/kernels/executor.h"
#include "cpu/kernels/ordinals.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"
#include "functions/search.h"

namespace fibril::cpu {
namespace {

/// An int64 for each of `count` items.
template <class Function>
Array column_of(std::int64_t count, Function function) {
  const Buffer column(Dtype::int64, count);
  for_each_part(count, [&](Range part) {
    vectorized([=, to = column.data<std::int64_t>()] {
      for (std::int64_t i = part.begin; i < part.end; ++i)
        to[i] = static_cast<std::int64_t>(function(i));
    });
  });
  return column.array();
}

/// The bin of a value that lies within the edges. The first guess is that the bins are equally
/// wide.
template <class T>
class BinFinder {
 public:
  explicit BinFinder(std::span<const T> edges)
      : edges_(edges),
        last_(std::ssize(edges) - 2),
        first_(static_cast<double>(edges.front())),
        scale_(static_cast<double>(last_ + 1) / (static_cast<double>(edges.back()) - first_)) {}

  bool covers(T value) const { return value >= edges_.front() && value <= edges_.back(); }

  std::int64_t operator()(T value) const {
    const double place = (static_cast<double>(value) - first_) * scale_;
    const auto guess =
        place < static_cast<double>(last_) ? static_cast<std::int64_t>(place) : last_;
    if (edges_[guess] <= value && (value < edges_[guess + 1] || guess == last_)) return guess;
    return count_leading(edges_.subspan(1, last_), [&](T edge) { return edge <= value; });
  }

 private:
  std::span<const T> edges_;
  std::int64_t last_;
  double first_;
  double scale_;
};

template <class T, class Weight>
Array tally(const Array& values, const Array& weights, const Array& given_edges) {
  const Elements<T> edges = as_dtype(given_edges, dtype_of<T>).template as<T>();
  const std::int64_t bins = std::ssize(edges) - 1;
  const Parts chunks(values.size(), fibers::scatter_chunks(values.size(), bins));
  const Buffer totals = Buffer::zeroed(dtype_of<Weight>, chunks.size() * bins);
  parallel_for(chunks.size(), threads_for(values.size()), [&](std::int64_t chunk) {
    const BinFinder<T> bin_of(edges);
    Weight* own = totals.data<Weight>() + (chunk * bins);
    Buffer value_room;
    Buffer weight_room;
    for_each_tile(chunks[static_cast<int>(chunk)], [&](Range tile) {
      const auto* some =
          static_cast<const T*>(fibers::read_as(dtype_of<T>, values, tile, value_room));
      const auto* masses = static_cast<const Weight*>(
          weights ? fibers::read_as(dtype_of<Weight>, weights, tile, weight_room) : nullptr);
      for (std::int64_t i = 0; i < tile.size(); ++i) {
        if (bin_of.covers(some[i]))
          own[bin_of(some[i])] += masses != nullptr ? masses[i] : Weight{1};
      }
    });
  });
  auto* all = totals.data<Weight>();
  for (std::int64_t i = bins; i < totals.size(); ++i) all[i % bins] += all[i];
  return totals.array(bins);
}

}  // namespace

ValueKeys keys_of_values(const Array& values, bool equal_nan) {
  const Ordinals all = ordinals_of(values, Scalar(0).to(values.dtype()));
  const auto* ordinals = elements<Ordinal>(all.of_values);
  const Ordinal last_number = all.last_number;
  // Only the bits in which the numbers differ are sorted. NaN comes right after the greatest.
  Ordinal least = last_number;
  Ordinal most = 0;
  bool has_nan = false;
  for (const Ordinal ordinal : std::span(ordinals, values.size())) {
    least = std::min(least, ordinal);
    most = std::max(most, ordinal > last_number ? 0 : ordinal);
    has_nan |= ordinal > last_number;
  }
  most = std::max(most, least);
  Ordinal differing = Ordinal{1} << 63;
  for (const Ordinal ordinal : std::span(ordinals, values.size()))
    differing |= std::min(ordinal, most) - least;
  const int shift = std::countr_zero(differing);
  const Ordinal last_key = ((most - least) >> shift) + (has_nan ? 1 : 0);
  const auto key = [=](std::int64_t i) {
    return ordinals[i] > last_number ? last_key : (ordinals[i] - least) >> shift;
  };

  // An extent is below 2^63, so the highest bits may need a column of their own.
  constexpr Ordinal span = Ordinal{1} << 62;
  ValueKeys keys;
  const auto add = [&](Ordinal extent, auto coordinate) {
    keys.columns.push_back(column_of(values.size(), coordinate));
    keys.shape.push_back(static_cast<std::int64_t>(extent));
  };
  if (last_key >= span) add((last_key / span) + 1, [=](std::int64_t i) { return key(i) / span; });
  add(std::min(last_key, span - 1) + 1, [=](std::int64_t i) { return key(i) % span; });
  if (has_nan && !equal_nan)
    add(values.size(), [=](std::int64_t i) { return ordinals[i] > last_number ? i : 0; });
  return keys;
}

Array tally_bins(const Array& values, const Array& weights, const Array& edges) {
  return visit_ordered(
      promote(real_dtype(values.dtype()), real_dtype(edges.dtype())), [&]<class T>() {
        return visit_wide(weights ? weights.dtype() : Dtype::int64, [&]<class Weight>() {
          return tally<std::conditional_t<Complex<T>, double, T>, Weight>(values, weights, edges);
        });
      });
}

}  // namespace fibril::cpu
