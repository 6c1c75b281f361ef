#include "cpu/kernels/votes.h"

#include <atomic>
#include <numeric>
#include <span>
#include <vector>

#include "cpu/simd/columns.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

/// Calls `visit(tile, its counts)` on tiles that cover the range. Absent counts are zeros.
template <class Visit>
void for_each_tile_of_counts(const Array& stored, Range range, Visit visit) {
  std::vector<std::int64_t> counts(std::min(range.size(), tuning.tile));
  for_each_tile(range, [&](Range tile) {
    if (stored) cast_elements(stored, tile, Dtype::int64, counts.data());
    visit(tile, std::span(counts).first(tile.size()));
  });
}

/// Votes for different values cancel in pairs, so a value with a majority is the one left over.
template <class T>
struct Leader {
  T value{};
  std::int64_t lead = 0;

  void add(T other, std::int64_t votes) {
    lead += is_same_value(other, value) ? votes : -votes;
    value = lead < 0 ? other : value;
    lead = std::abs(lead);
  }
};

}  // namespace

std::int64_t most_copies(const Array& values) {
  // Each trio takes a value from each third of the array. A value occurs in a trio at most once,
  // plus once for each member that repeats an earlier one.
  const std::int64_t trios = values.size() / 3;
  std::atomic<std::int64_t> repeats = 0;
  visit_dtype(values.dtype(), [&]<class T>() {
    for_each_part(trios, [&](Range part) {
      repeats += vectorized([=, first = elements<T>(values)] {
        std::int64_t count = 0;
        for (std::int64_t i = part.begin; i < part.end; ++i) {
          const T a = first[i];
          const T b = first[trios + i];
          const T c = first[(2 * trios) + i];
          count += int{is_same_value(a, b)} + (int{is_same_value(a, c)} | int{is_same_value(b, c)});
        }
        return count;
      });
    });
  });
  return trios + repeats + (values.size() % 3);
}

Scalar majority_candidate(const Array& values, std::int64_t repeats, const Array& stored) {
  return visit_dtype(values.dtype(), [&]<class T>() {
    const Parts parts(values.size());
    std::vector<Leader<T>> leaders(parts.size());
    parts.run([&](int part, Range range) {
      for_each_tile_of_counts(stored, range, [&](Range tile, std::span<std::int64_t> counts) {
        Leader<T> leader = leaders[part];
        const T* value = elements<T>(values) + tile.begin;
        for (const std::int64_t count : counts) leader.add(*value++, repeats - count);
        leaders[part] = leader;
      });
    });
    Leader<T> overall;
    for (const Leader<T>& leader : leaders) overall.add(leader.value, leader.lead);
    return Scalar(overall.value);
  });
}

std::int64_t total_where_equal(const Array& values, const Scalar& value, const Array& stored) {
  std::atomic<std::int64_t> total = 0;
  for_each_part(stored.size(), [&](Range part) {
    std::vector<std::uint8_t> differs;
    for_each_tile_of_counts(stored, part, [&](Range tile, std::span<std::int64_t> counts) {
      differs.assign(tile.size(), 1);
      unflag_fills(address_of(values, tile.begin), value, differs.data(), tile.size());
      total += std::transform_reduce(
          counts.begin(), counts.end(), differs.begin(), std::int64_t{0}, std::plus{},
          [](std::int64_t count, std::uint8_t is_other) { return count * (1 - is_other); });
    });
  });
  return total;
}

std::int64_t total_of(const Array& stored) {
  std::atomic<std::int64_t> total = 0;
  for_each_part(stored.size(), [&](Range part) {
    for_each_tile_of_counts(stored, part, [&](Range, std::span<std::int64_t> counts) {
      total += std::reduce(counts.begin(), counts.end());
    });
  });
  return total;
}

}  // namespace fibril::cpu
