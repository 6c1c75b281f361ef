#include "cpu/kernels/sort.h"

#include "cpu/kernels/executor.h"

namespace fibril::fibers {
namespace {

template <class Value>
void sort_share(const Fibers& fibers, Range some) {
  const Indices starts = fibers.starts;
  auto* inner = const_cast<Index32*>(elements<Index32>(fibers.inner));
  auto* values = const_cast<Value*>(elements<Value>(fibers.values));
  Ranker ranker;
  std::vector<Index32> old_inner;
  std::vector<Value> old_values;
  // A whole batch of short fibers is copied to scratch space at once.
  for (std::int64_t first = some.begin, last = first; first < some.end; first = last) {
    last = next_batch(starts, {first, some.end}).end;
    const std::int64_t base = starts[first];
    old_inner.assign(inner + base, inner + starts[last]);
    old_inner.resize(old_inner.size() + Ranker::overrun);
    old_values.assign(values + base, values + starts[last]);
    cpu::vectorized([=, &ranker, from = old_inner.data(), from_values = old_values.data()] {
      for (std::int64_t fiber = first; fiber < last; ++fiber) {
        const std::int64_t begin = starts[fiber];
        const Index32 length = starts[fiber + 1] - begin;
        if (length < 2) continue;
        const Index32* ranks = ranker.rank(from + (begin - base), length);
        for (Index32 k = 0; k < length; ++k) {
          inner[begin + ranks[k]] = from[begin - base + k];
          values[begin + ranks[k]] = from_values[begin - base + k];
        }
      }
    });
  }
}

}  // namespace

/// Ranks by a radix sort of 64-bit items, with the coordinate in the high half and the entry's
/// position in the low half.
[[gnu::noinline]] const Index32* Ranker::rank_by_digits(const Index32* coordinates, Index32 count) {
  if (std::is_sorted(coordinates, coordinates + count)) {
    std::iota(ranks_.begin(), ranks_.begin() + count, 0);
    return ranks_.data();
  }
  constexpr int digit_bits = 8;
  constexpr std::uint64_t digit_mask = (1 << digit_bits) - 1;
  items_.resize(count);
  spare_.resize(count);
  std::uint64_t all_bits = 0;
  for (Index32 k = 0; k < count; ++k) {
    all_bits |= items_[k] = (static_cast<std::uint64_t>(coordinates[k]) << 32) | k;
  }
  for (int shift = 32; shift < 64 - std::countl_zero(all_bits); shift += digit_bits) {
    std::array<Index32, digit_mask + 1> places{};
    for (const std::uint64_t item : items_) ++places[(item >> shift) & digit_mask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
    for (const std::uint64_t item : items_) spare_[places[(item >> shift) & digit_mask]++] = item;
    std::swap(items_, spare_);
  }
  for (Index32 k = 0; k < count; ++k) ranks_[static_cast<std::uint32_t>(items_[k])] = k;
  return ranks_.data();
}

void sort_in_place(const Fibers& fibers) {
  cpu::visit_width(itemsize(fibers.values.dtype()), [&](auto size) {
    Shares(fibers.starts, fibers.count(), 4).run([&](int, Range some) {
      sort_share<Bytes<size>>(fibers, some);
    });
  });
}

}  // namespace fibril::fibers
