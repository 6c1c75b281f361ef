#include "cpu/kernels/executor.h"

#include <ranges>

namespace fibril::fibers {

Shares::Shares(Indices starts, std::int64_t count, std::int64_t weight)
    : starts_(starts), count_(count), threads_(threads_for((starts[count] * weight) + count)) {
  // Shares also bound the time until an interruption is noticed.
  constexpr std::int64_t longest = 1 << 24;
  const std::int64_t wanted = std::max<std::int64_t>(threads_, starts[count] * weight / longest);
  size_ = static_cast<int>(std::clamp<std::int64_t>(wanted, 1, 1 << 12));
}

Shares Shares::exactly(int shares, Indices starts, std::int64_t count, std::int64_t weight) {
  Shares exact(starts, count, weight);
  exact.size_ = shares;
  return exact;
}

std::int64_t Shares::first_of(int share) const {
  const std::int64_t before = (starts_[count_] + count_) * share / size_;
  const auto fibers = std::views::iota(std::int64_t{0}, count_);
  const auto is_before = [&](std::int64_t fiber) { return starts_[fiber] + fiber < before; };
  return std::ranges::partition_point(fibers, is_before) - fibers.begin();
}

Range next_batch(Indices starts, Range fibers, std::int64_t entries) {
  const std::int64_t most = std::min(entries, fibers.size());
  const std::int64_t limit = starts[fibers.begin] + entries;
  const std::int64_t fitting = starts[fibers.begin + most] <= limit
                                   ? most
                                   : (starts + fibers.begin).count_below(most, limit + 1) - 1;
  return {fibers.begin, fibers.begin + std::max<std::int64_t>(fitting, 1)};
}

std::int64_t fiber_of(Indices starts, std::int64_t count, std::int64_t entry) {
  return starts.count_below(count, entry + 1) - 1;
}

const Index32* rebase(Indices starts, Range fibers, Buffer& room) {
  if (room.size() <= fibers.size()) room = Buffer(Dtype::int32, (2 * fibers.size()) + 1);
  cpu::vectorized([=, to = MutableIndices(room)] {
    copy_shifted(starts + fibers.begin, fibers.size() + 1, -starts[fibers.begin], to);
  });
  return room.data<Index32>();
}

Array accumulate_lengths(const Buffer& lengths) {
  const std::int64_t total = MutableIndices(lengths).visit([&]<class Index>(Index* starts) {
    std::int64_t sum = starts[0] = 0;
    for (Index& place : std::span(starts + 1, lengths.size() - 1)) {
      place = static_cast<Index>(sum += place);
    }
    return sum;
  });
  if (total <= largest_index32 || lengths.dtype() == Dtype::int64) return lengths.array();
  // The starts have wrapped around, but their differences are still the lengths.
  const Buffer wide(Dtype::int64, lengths.size());
  const auto* wrapped = lengths.data<std::uint32_t>();
  std::adjacent_difference(wrapped, wrapped + lengths.size(), wide.data<std::int64_t>());
  return accumulate_lengths(wide);
}

int scatter_chunks(std::int64_t entries, std::int64_t cells) {
  constexpr std::int64_t most = 32;
  const std::int64_t affordable = entries / std::max(3 * cells, 2 * tuning.chunk);
  // Each further chunk gains less, so going beyond two takes four times as many entries per chunk.
  const std::int64_t chunks =
      affordable <= 2 ? affordable : std::max<std::int64_t>(affordable / 4, 2);
  return static_cast<int>(std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(chunks, 1, most)));
}

std::vector<std::int64_t> long_fibers(Indices starts, std::int64_t count) {
  std::vector<std::int64_t> found;
  for (std::int64_t entry = tuning.chunk; entry < starts[count];) {
    const std::int64_t fiber = fiber_of(starts, count, entry);
    if (starts[fiber + 1] - starts[fiber] > tuning.chunk) found.push_back(fiber);
    entry = starts[fiber + 1] + tuning.chunk;
  }
  return found;
}

std::optional<Chunks> cut_long_fibers(const Array& starts) {
  const Indices at = starts;
  const std::int64_t count = starts.size() - 1;
  if (long_fibers(at, count).empty()) return std::nullopt;

  const Buffer cuts(starts.dtype(), count + (at[count] / tuning.chunk) + 1);
  std::vector<std::int64_t> first_of_fiber;
  std::int64_t chunks = 0;
  for (std::int64_t fiber = 0; fiber < count; ++fiber) {
    first_of_fiber.push_back(chunks);
    std::int64_t begin = at[fiber];
    do {
      MutableIndices(cuts).set(chunks++, begin);
      begin += tuning.chunk;
    } while (begin < at[fiber + 1]);
  }
  first_of_fiber.push_back(chunks);
  MutableIndices(cuts).set(chunks, at[count]);
  return Chunks{cuts.array(chunks + 1), std::move(first_of_fiber)};
}

}  // namespace fibril::fibers
