// Both ways to sample a product look for triangles. One matrix has a fiber marked. The same fiber
// of a second is walked, and each of its entries names a fiber of the third, which is probed for
// the marked coordinates.
#include "cpu/kernels/masked_product.h"

#include <atomic>
#include <bit>

#include "cpu/kernels/executor.h"
#include "cpu/kernels/number_types.h"

namespace fibril::fibers {
namespace {

/// The coordinates of one fiber as bits, which stay in cache where a table of entries would not.
struct FiberBits {
  std::uint64_t* words;
  Index32* first_entries;  ///< The first entry of each word that has a bit set.

  void mark(NarrowPattern pattern, std::int64_t fiber) const {
    for (Index32 i = pattern.starts[fiber + 1] - 1, first = pattern.starts[fiber]; i >= first;
         --i) {
      const auto coordinate = static_cast<std::uint32_t>(pattern.inner[i]);
      words[coordinate / 64] |= std::uint64_t{1} << (coordinate % 64);
      first_entries[coordinate / 64] = i;
    }
  }

  void clear(NarrowPattern pattern, std::int64_t fiber) const {
    for (Index32 i = pattern.starts[fiber]; i < pattern.starts[fiber + 1]; ++i) {
      words[static_cast<std::uint32_t>(pattern.inner[i]) / 64] = 0;
    }
  }

  std::uint64_t has(std::uint32_t coordinate) const {
    return (words[coordinate / 64] >> (coordinate % 64)) & 1;
  }

  Index32 entry_at(std::uint32_t coordinate) const {
    const std::uint64_t below = (std::uint64_t{1} << (coordinate % 64)) - 1;
    return first_entries[coordinate / 64] + std::popcount(words[coordinate / 64] & below);
  }
};

/// An entry of each of the three matrices.
struct Triangle {
  Index32 walked;
  Index32 probed;
  Index32 marked;
};

struct TrianglePatterns {
  NarrowPattern marked;
  NarrowPattern walked;
  NarrowPattern probed;
};

/// One thread's search for triangles. Hits are collected in a buffer without branching, since a
/// branch on each probe would often be mispredicted.
class TriangleFinder {
 public:
  using Take = FunctionRef<void(std::span<const Triangle>)>;

  TriangleFinder(TrianglePatterns patterns, std::int64_t extent, Take take)
      : patterns_(patterns),
        words_(Buffer::zeroed(Dtype::uint64, ceil_div(extent, 64))),
        first_entries_(Dtype::int32, words_.size()),
        bits_{words_.data<std::uint64_t>(), first_entries_.data<Index32>()},
        take_(take) {}

  void search(std::int64_t fiber) {
    const auto [marked, walked, probed] = patterns_;
    const std::int64_t marks = marked.length(fiber);
    if (marks == 0 || walked.length(fiber) == 0) return;
    bits_.mark(marked, fiber);
    const Index32 lowest = marked.inner[marked.starts[fiber]];
    const Index32 highest = marked.inner[marked.starts[fiber + 1] - 1];
    for (Index32 w = walked.starts[fiber], last = walked.starts[fiber + 1]; w < last; ++w) {
      prefetch_for(w);
      const Index32 named = walked.inner[w];
      Range entries{probed.starts[named], probed.starts[named + 1]};
      if (entries.size() > worth_trimming) {
        if (probed.inner[entries.begin + burst] < lowest) {
          entries.begin = probed.first_at_least(named, lowest);
        }
        if (probed.inner[entries.end - burst] > highest) {
          entries.end = probed.first_at_least(named, highest + 1);
        }
      }
      if (entries.size() > marks * search_price) {
        look_up_marks(fiber, w, named);
      } else {
        probe(w, entries);
      }
    }
    hand_over();
    bits_.clear(marked, fiber);
  }

 private:
  static constexpr std::int64_t room = 1024;
  static constexpr std::int64_t worth_trimming = 4 * burst;
  static constexpr std::int64_t search_price = 24;  // The cost of a binary search, in probes.

  /// Prefetches the fibers that later entries will probe, and their starts, which lie anywhere.
  void prefetch_for(std::int64_t entry) const {
    constexpr std::int64_t ahead = 8;
    const auto& [marked, walked, probed] = patterns_;
    if (entry + (2 * ahead) >= walked.entries) return;
    __builtin_prefetch(probed.starts + walked.inner[entry + (2 * ahead)]);
    const Index32* first = probed.inner + probed.starts[walked.inner[entry + ahead]];
    __builtin_prefetch(first);
    __builtin_prefetch(probed.inner + probed.starts[walked.inner[entry + ahead] + 1]);
  }

  void probe(Index32 walked, Range entries) {
    const FiberBits bits = bits_;
    const Index32* inner = patterns_.probed.inner;
    for (std::int64_t p = entries.begin; p < entries.end;) {
      if (count_ > room / 2) hand_over();
      std::int64_t count = count_;
#pragma GCC unroll 2
      for (const std::int64_t end = std::min(entries.end, p + (room / 2)); p < end; ++p) {
        hits_[count] = (static_cast<std::uint64_t>(walked) << 32) + p;
        count += bits.has(inner[p]);
      }
      count_ = count;
    }
  }

  /// Searches the probed fiber for each marked coordinate. This is cheaper than a scan when the
  /// probed fiber is much longer than the marked fiber.
  void look_up_marks(std::int64_t fiber, Index32 walked, Index32 named) {
    const NarrowPattern marked = patterns_.marked;
    const NarrowPattern probed = patterns_.probed;
    for (Index32 m = marked.starts[fiber]; m < marked.starts[fiber + 1]; ++m) {
      const Index32 p = probed.first_at_least(named, marked.inner[m]);
      if (p == probed.starts[named + 1]) return;
      if (count_ == room) hand_over();
      hits_[count_] = (static_cast<std::uint64_t>(walked) << 32) + p;
      count_ += probed.inner[p] == marked.inner[m] ? 1 : 0;
    }
  }

  void hand_over() {
    if (count_ == 0) return;
    for (std::int64_t k = 0; k < count_; ++k) {
      const auto p = static_cast<Index32>(hits_[k]);
      found_[k] = {static_cast<Index32>(hits_[k] >> 32), p,
                   bits_.entry_at(patterns_.probed.inner[p])};
    }
    take_(std::span(found_.data(), std::exchange(count_, 0)));
  }

  TrianglePatterns patterns_;
  Buffer words_;
  Buffer first_entries_;
  FiberBits bits_;
  Take take_;
  std::int64_t count_ = 0;
  // The walked entry is in the high 32 bits, and the probed entry in the low 32.
  std::array<std::uint64_t, room> hits_;
  std::array<Triangle, room> found_;
};

/// All triangles of one fiber go to one thread, in the order of the walked and the probed entries.
void find_triangles(const Fibers& marked, const Fibers& walked, const Fibers& probed,
                    TriangleFinder::Take take) {
  const std::int64_t weight = 2 + (probed.entries() / probed.count() / 2);
  const int threads = threads_for((walked.entries() * weight) + marked.entries());
  // A few very long fibers make the work hard to predict, so threads take small shares as they go.
  const auto count = std::clamp<std::int64_t>(walked.entries() / tuning.tile, threads, 1 << 20);
  const auto shares = Shares::exactly(static_cast<int>(count), walked.narrow_pattern().starts,
                                      walked.count(), weight);
  std::atomic<int> next = 0;
  parallel_for(threads, threads, [&](std::int64_t) {
    TriangleFinder finder(
        {marked.narrow_pattern(), walked.narrow_pattern(), probed.narrow_pattern()}, marked.extent,
        take);
    try {
      for (int share = next++; share < shares.size(); share = next++) {
        Interruption::poll();
        cpu::vectorized([&finder, some = shares[share]] {
          for (std::int64_t fiber = some.begin; fiber < some.end; ++fiber) finder.search(fiber);
        });
      }
    } catch (...) {
      next = shares.size();
      throw;
    }
  });
}

template <bool ByDots>
Samples sample_triangles(const Fibers& mask, const Fibers& left, const Fibers& right) {
  const Buffer sums = Buffer::zeroed(wide_dtype(left.values.dtype()), mask.entries());
  const Buffer reached = Buffer::zeroed(Dtype::bool_, mask.entries());
  NumberTypes{left.values.dtype(), sums.dtype()}.visit([&]<class Value, class Wide>() {
    const auto add = [to = sums.data<Wide>(), flags = reached.data<bool>(),
                      scales = elements<Value>(left.values),
                      values = elements<Value>(right.values)](std::span<const Triangle> found) {
      for (const auto [walked, probed, marked] : found) {
        const Index32 cell = ByDots ? walked : marked;
        to[cell] += times<Wide>(scales[ByDots ? marked : walked], values[probed]);
        flags[cell] = true;
      }
    };
    find_triangles(ByDots ? left : mask, ByDots ? mask : left, right, add);
  });
  return {sums.array(), reached.array()};
}

}  // namespace

Samples sample_by_rows(const Fibers& mask, const Fibers& left, const Fibers& right) {
  return sample_triangles<false>(mask, left, right);
}

Samples sample_by_dots(const Fibers& mask, const Fibers& left, const Fibers& right) {
  return sample_triangles<true>(mask, left, right);
}

}  // namespace fibril::fibers
