// Each new fiber has a slot for every entry that it receives, or for every coordinate if the
// coordinates are fewer. Entries with the same coordinate share a slot, so some slots stay empty
// and are pruned afterwards. This avoids a pass to count the distinct coordinates.
#include "cpu/kernels/combine.h"

#include <bit>

#include "cpu/kernels/executor.h"
#include "cpu/kernels/gather.h"
#include "cpu/kernels/sort.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {
namespace {

/// The source's fibers, grouped by owner. A pool is the set of fibers that have the same owner.
class Pools {
 public:
  Pools(const Fibers& source, std::span<const std::int64_t> owners, std::int64_t count)
      : members_(Dtype::int32, source.count()), firsts_(count + 2), starts_(count + 1) {
    const NarrowPattern pattern = source.narrow_pattern();
    for (std::int64_t fiber = 0; const std::int64_t owner : owners) {
      ++firsts_[owner + 2];
      starts_[owner + 1] += pattern.length(fiber++);
    }
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Index32 fiber = 0; const std::int64_t owner : owners) {
      members_.data<Index32>()[firsts_[owner + 1]++] = fiber++;
    }
  }

  /// Where each pool's entries would start if all pools were laid end to end.
  const Index32* starts() const { return starts_.data(); }

  /// Copies the entries of some pools end to end. The outputs need room for `burst` extra elements.
  void copy(const Fibers& source, Range pools, Index32* inner, void* values) const {
    cpu::visit_width(itemsize(source.values.dtype()), [&](auto size) {
      const Output<Bytes<size>> to{inner, static_cast<Bytes<size>*>(values)};
      cpu::vectorized([copier = RunCopier(source, to), from = source.narrow_pattern(),
                       members = members_.data<Index32>(), last = members_.size() - 1,
                       some = Range{firsts_[pools.begin], firsts_[pools.end]}] {
        constexpr std::int64_t ahead = 12;  // Members lie anywhere, so each is prefetched.
        for (std::int64_t k = some.begin, place = 0; k < some.end; ++k) {
          __builtin_prefetch(from.starts + members[std::min(k + (2 * ahead), last)]);
          copier.prefetch(from.starts[members[std::min(k + ahead, last)]]);
          const Range places{place, place + from.length(members[k])};
          copier.copy(from.starts[members[k]], places, places.end + burst, 0);
          place = places.end;
        }
      });
    });
  }

 private:
  Buffer members_;
  std::vector<Index32> firsts_;  // Where each pool starts in `members_`.
  std::vector<Index32> starts_;
};

/// Gives each entry of a fiber a slot, so that slots are in the order of the coordinates.
class SlotFinder {
 public:
  explicit SlotFinder(std::int64_t extent) : extent_(extent), words_(ceil_div(extent, 64)) {}

  /// Sets slots[k] for each inner[k], numbering the slots from `first`. May read and write up to
  /// `burst` elements past the ends of the arrays.
  void find(const Index32* inner, Index32 length, Index32 first, Index32* slots) {
    if (length >= extent_) {
      for (Index32 k = 0; k < length; ++k) slots[k] = first + inner[k];
    } else if (4 * std::int64_t{length} > words_) {
      find_by_bits(inner, length, first, slots);
    } else {
      find_by_rank(inner, length, first, slots);
    }
  }

 private:
  static std::uint64_t bit_of(std::uint32_t coordinate) { return 1ULL << (coordinate % 64); }
  static std::uint32_t word_of(std::uint32_t coordinate) { return coordinate / 64; }

  void find_by_bits(const Index32* inner, Index32 length, Index32 first, Index32* slots) {
    bits_.assign(words_, 0);
    before_.resize(words_);
    std::uint64_t* const bits = bits_.data();
    Index32* const before = before_.data();
    // Neighbouring entries often update the same word, and would wait for each other. So the loop
    // alternates among the four quarters of the fiber.
    const Index32 quarter = length / 4;
    const auto mark = [=](Index32 k) { bits[word_of(inner[k])] |= bit_of(inner[k]); };
    for (Index32 k = 0; k < quarter; ++k) cpu::unrolled<4>([=](int n) { mark(k + (n * quarter)); });
    for (Index32 k = 4 * quarter; k < length; ++k) mark(k);
    for (std::int64_t word = 0; word < words_; ++word) {
      before[word] = std::exchange(first, first + std::popcount(bits[word]));
    }
    for (Index32 k = 0; k < length; ++k) {
      const std::uint32_t word = word_of(inner[k]);
      slots[k] = before[word] + std::popcount(bits[word] & (bit_of(inner[k]) - 1));
    }
  }

  void find_by_rank(const Index32* inner, Index32 length, Index32 first, Index32* slots) {
    const Index32* ranks = ranker_.rank(inner, length);
    if (length <= Ranker::most_to_compare) {
      for (Index32 at = 0; at < length; at += burst) {
        std::array<Index32, burst> some;
        for (int k = 0; k < burst; ++k) some[k] = first + ranks[at + k];
        std::ranges::copy(some, slots + at);
      }
      return;
    }
    before_.resize(length);  // Equal coordinates have consecutive ranks, and take the lowest.
    for (Index32 k = 0; k < length; ++k) before_[ranks[k]] = inner[k];
    for (Index32 rank = 0, lowest = 0, previous = -1; rank < length; ++rank) {
      lowest = before_[rank] == previous ? lowest : rank;
      previous = std::exchange(before_[rank], lowest);
    }
    for (Index32 k = 0; k < length; ++k) slots[k] = first + before_[ranks[k]];
  }

  std::int64_t extent_;
  std::int64_t words_;
  std::vector<std::uint64_t> bits_;  // A bit for each coordinate.
  std::vector<Index32> before_;
  Ranker ranker_;
};

/// Makes one thread's share of the new fibers, a batch at a time, while each is in cache.
class Combiner {
 public:
  Combiner(const Fibers& source, const Pools& pools, const cpu::Fold& fold, Dtype dtype)
      : source_(source),
        pools_(pools),
        fold_(fold),
        fill_(cpu::result_of_nothing(fold, dtype)),
        finder_(source.extent) {}

  Fibers run(Range fibers) && {
    const Index32* given = pools_.starts();
    std::int64_t most = 0;
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) most += slots_of(fiber);
    const Buffer starts(Dtype::int32, fibers.size() + 1);
    inner_ = Buffer(Dtype::int32, most);
    results_ = Buffer(fill_.dtype(), most);
    starts.data<Index32>()[0] = 0;
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      Interruption::poll();
      batch = next_batch(given, {batch.begin, fibers.end});
      prune_batch(batch, fold_batch(batch), starts.data<Index32>() + (batch.begin - fibers.begin));
    }
    return {starts.array(), inner_.array(made_), results_.array(made_), source_.extent};
  }

 private:
  Index32 slots_of(std::int64_t fiber) const {
    const Index32* given = pools_.starts() + fiber;
    return static_cast<Index32>(std::min<std::int64_t>(given[1] - given[0], source_.extent));
  }

  /// Writes the batch's slots after the entries made so far, and returns their number.
  Index32 fold_batch(Range batch) {
    const Index32* given = pools_.starts();
    const Index32 entries = given[batch.end] - given[batch.begin];
    if (const std::int64_t room = std::int64_t{entries} + burst; values_.size() < room) {
      values_ = Buffer(source_.values.dtype(), room + (room / 4));
      coordinates_.resize(values_.size());
      slots_.resize(values_.size());
    }
    pools_.copy(source_, batch, coordinates_.data(), values_.at(0));
    const Index32 count =
        cpu::vectorized([=, this, from = coordinates_.data(), slot = slots_.data(),
                         to = inner_.data<Index32>() + made_] {
          Index32 first = 0;
          for (std::int64_t fiber = batch.begin; fiber < batch.end; first += slots_of(fiber++)) {
            const Index32 at = given[fiber] - given[batch.begin];
            finder_.find(from + at, given[fiber + 1] - given[fiber], first, slot + at);
          }
          for (Index32 k = 0; k < entries; ++k) to[slot[k]] = from[k];
          return first;
        });
    const cpu::States states(fold_, count);
    fold_.clear(states[0], count);
    fold_.scatter(states[0], slots_.data(), values_.at(0), entries);
    states.finish({0, count}, results_, made_);
    return count;
  }

  void prune_batch(Range batch, Index32 count, Index32* starts) {
    flags_.assign(count, 1);
    cpu::unflag_fills(results_.at(made_), fill_, flags_.data(), count);
    cpu::visit_width(results_.width(), [&](auto size) {
      const NarrowOutput<Bytes<size>> all{inner_.data<Index32>() + made_,
                                          results_.data<Bytes<size>>() + made_};
      const std::uint8_t* flags = flags_.data();
      Index32* places = slots_.data();
      Index32 kept = 0;
#pragma GCC unroll 4
      for (Index32 slot = 0, end = count; slot < end; ++slot) {
        places[slot] = kept;
        all.inner[kept] = all.inner[slot];
        all.values[kept] = all.values[slot];
        kept += flags[slot];
      }
      places[count] = kept;
    });
    for (std::int64_t fiber = batch.begin, end = 0; fiber < batch.end; ++fiber) {
      *++starts = made_ + slots_[end += slots_of(fiber)];
    }
    made_ = *starts;
  }

  const Fibers& source_;
  const Pools& pools_;
  const cpu::Fold& fold_;
  Scalar fill_;
  SlotFinder finder_;

  // The batch's entries.
  std::vector<Index32> coordinates_;
  Buffer values_;
  std::vector<Index32> slots_;
  std::vector<std::uint8_t> flags_;

  Buffer inner_;
  Buffer results_;
  Index32 made_ = 0;
};

}  // namespace

Fibers combine(const Fibers& source, const Array& owners, std::int64_t count, const cpu::Fold& fold,
               Dtype dtype) {
  const Pools pools(source, owners.as<std::int64_t>(), count);
  Fibers cast = source;
  if (fold.reads_values()) cast.values = cpu::as_dtype(source.values, fold.input());
  const Shares shares(pools.starts(), count, 4);
  std::vector<Fibers> parts(shares.size());
  shares.run([&](int share, Range fibers) {
    parts[share] = Combiner(cast, pools, fold, dtype).run(fibers);
  });
  return join_fibers(parts, 1);
}

}  // namespace fibril::fibers
