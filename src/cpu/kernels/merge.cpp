#include "cpu/kernels/merge.h"

#include "core/dtype.h"
#include "cpu/kernels/executor.h"

namespace fibril::fibers {
namespace {

/// A value of any dtype as integers, which the compiler can choose between without a branch.
template <std::size_t Size>
using Word =
    std::conditional_t<Size <= 2, std::conditional_t<Size == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Size == 4, std::uint32_t,
                                          std::conditional_t<Size == 8, std::uint64_t, UInt128>>>;

template <class Value>
struct SideReader {
  explicit SideReader(const MergeSide& side)
      : pattern(side.fibers.pattern()),
        values(static_cast<const std::byte*>(side.fibers.values.data())) {
    std::memcpy(&fill, side.fill.data(), sizeof(Value));
  }

  Value operator[](std::int64_t entry) const {
    Value value;
    std::memcpy(&value, values + (entry * sizeof(Value)), sizeof(Value));
    return value;
  }

  Pattern pattern;
  const std::byte* values;
  Value fill;
};

/// Lists the merged entries of some fibers: their coordinates, and beside them each side's values.
/// Those are the cells that either side stores, or with `OnlyShared` that both do.
template <class Value, bool OnlyShared>
struct BatchMerger {
  SideReader<Value> a;
  SideReader<Value> b;
  Index* inner;
  Value* left;
  Value* right;

  /// Sets where each fiber ends, counting on from `first`. Returns the number of entries.
  [[gnu::noinline]] std::int64_t run(Range fibers, bool is_regular, Index first,
                                     Index* ends) const {
    const BatchMerger own = *this;  // In registers, where no write can change it.
    std::int64_t count = 0;
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      const Range i{own.a.pattern.starts[fiber], own.a.pattern.starts[fiber + 1]};
      const Range j{own.b.pattern.starts[fiber], own.b.pattern.starts[fiber + 1]};
      count =
          is_regular ? own.merge_by_branches(i, j, count) : own.merge_without_branches(i, j, count);
      *ends++ = static_cast<Index>(first + count);
    }
    return count;
  }

  void list(std::int64_t place, Index coordinate, Value from_left, Value from_right) const {
    inner[place] = coordinate;
    left[place] = from_left;
    right[place] = from_right;
  }

  std::int64_t merge_by_branches(Range in_a, Range in_b, std::int64_t count) const {
    std::int64_t i = in_a.begin;
    std::int64_t j = in_b.begin;
    while (i < in_a.end && j < in_b.end) {
      const Index x = a.pattern.inner[i];
      const Index y = b.pattern.inner[j];
      if (x == y) {
        list(count++, x, a[i++], b[j++]);
      } else if (x < y) {
        if (!OnlyShared) list(count++, x, a[i], b.fill);
        ++i;
      } else {
        if (!OnlyShared) list(count++, y, a.fill, b[j]);
        ++j;
      }
    }
    if (OnlyShared) return count;
    for (; i < in_a.end; ++i) list(count++, a.pattern.inner[i], a[i], b.fill);
    for (; j < in_b.end; ++j) list(count++, b.pattern.inner[j], a.fill, b[j]);
    return count;
  }

  std::int64_t merge_without_branches(Range in_a, Range in_b, std::int64_t count) const {
    std::int64_t i = in_a.begin;
    std::int64_t j = in_b.begin;
    const auto either = [](bool is_first, auto first, auto second) {
      using T = decltype(first);
      return static_cast<T>(second ^ ((first ^ second) & -static_cast<T>(is_first)));
    };
    while (i < in_a.end && j < in_b.end) {
      const Index x = a.pattern.inner[i];
      const Index y = b.pattern.inner[j];
      if constexpr (OnlyShared) {
        list(count, x, a[i], b[j]);
        count += x == y;
      } else {
        list(count++, std::min(x, y), either(x <= y, a[i], a.fill), either(y <= x, b[j], b.fill));
      }
      i += x <= y;
      j += y <= x;
    }
    return OnlyShared ? count : merge_by_branches({i, in_a.end}, {j, in_b.end}, count);
  }
};

/// Whether fibers mostly repeat the lengths of those before them, as in a mesh. The processor then
/// learns the branches of a merge, and is faster with them than without.
bool is_regular(const Pattern& pattern, Range fibers) {
  const std::int64_t count = std::min<std::int64_t>(fibers.size() - 1, 32);
  std::int64_t repeats = 0;
  for (std::int64_t fiber = fibers.begin; fiber < fibers.begin + count; ++fiber) {
    repeats += pattern.length(fiber) == pattern.length(fiber + 1) ? 1 : 0;
  }
  return 2 * repeats > count;
}

class Merge {
 public:
  Merge(const MergeSide& left, const MergeSide& right, Dtype dtype, MergeLoop loop)
      : left_(left),
        right_(right),
        loop_(loop),
        both_(Dtype::int32, left.fibers.count() + 1),
        starts_(Dtype::int32, both_.size()) {
    const Index* a = left.fibers.pattern().starts;
    std::transform(a, a + both_.size(), right.fibers.pattern().starts, both_.data<Index>(),
                   std::plus{});
    const std::int64_t most = left.fibers.entries() + right.fibers.entries();
    require_room(most, sizeof(Index) + itemsize(dtype), "the result");
    inner_ = Buffer(Dtype::int32, most);
    values_ = Buffer(dtype, most);
  }

  /// Each share writes where its entries would start if none merged, and the gaps are then closed.
  Fibers run() && {
    const Shares shares(both_.data<Index>(), left_.fibers.count(), 2);
    std::vector<Range> written(shares.size());
    shares.run([&](int share, Range fibers) { written[share] = merge_share(fibers); });
    return close_gaps(shares, written);
  }

 private:
  Range merge_share(Range fibers) const {
    const Index* both = both_.data<Index>();
    Range written{both[fibers.begin], both[fibers.begin]};
    Buffer values;
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      batch = next_batch(both, {batch.begin, fibers.end}, tuning.tile / 2);
      const std::int64_t room = both[batch.end] - both[batch.begin];
      if (values.size() < 2 * room || !values)
        values = Buffer(left_.fill.dtype(), (2 * room) + (room / 2));
      const std::int64_t count = list_batch(batch, written.end, values, room);
      loop_(values.at(0), values.at(room), values_.at(written.end), count);
      written.end += count;
    }
    return written;
  }

  /// The left side's values go to the start of `values`, and the right side's `room` later.
  std::int64_t list_batch(Range batch, std::int64_t first, const Buffer& values,
                          std::int64_t room) const {
    const bool regular =
        is_regular(left_.fibers.pattern(), batch) && is_regular(right_.fibers.pattern(), batch);
    return cpu::visit_width(values.width(), [&](auto size) {
      using Value = Word<size>;
      const auto list = [&]<bool OnlyShared>() {
        return BatchMerger<Value, OnlyShared>{SideReader<Value>(left_), SideReader<Value>(right_),
                                              inner_.data<Index>() + first, values.data<Value>(),
                                              values.data<Value>() + room}
            .run(batch, regular, static_cast<Index>(first),
                 starts_.data<Index>() + batch.begin + 1);
      };
      return left_.keeps_own || right_.keeps_own ? list.template operator()<false>()
                                                 : list.template operator()<true>();
    });
  }

  Fibers close_gaps(const Shares& shares, const std::vector<Range>& written) const {
    std::vector<std::int64_t> before{0};
    for (const Range own : written) before.push_back(before.back() + own.size());
    // A result that is far smaller than its room gets its own, so that it holds no more than it
    // needs.
    const bool moves_out = before.back() < values_.size() / 2;
    const std::array<Buffer, 2> from{inner_, values_};
    std::array<Buffer, 2> to = from;
    for (Buffer& lane : to) lane = moves_out ? Buffer(lane.dtype(), before.back()) : lane;
    starts_.data<Index>()[0] = 0;
    parallel_for(2, threads_for(before.back()), [&](std::int64_t lane) {
      for (int share = 0; share < shares.size(); ++share) {
        const std::int64_t gap = written[share].begin - before[share];
        if (gap == 0 && !moves_out) continue;
        std::memmove(to[lane].at(before[share]), from[lane].at(written[share].begin),
                     written[share].size() * to[lane].width());
        const Range fibers = lane == 0 ? shares[share] : Range{};
        for (Index& end : std::span(starts_.data<Index>() + fibers.begin + 1, fibers.size())) {
          end -= static_cast<Index>(gap);
        }
      }
    });
    return {starts_.array(), to[0].array(before.back()), to[1].array(before.back()),
            left_.fibers.extent};
  }

  const MergeSide& left_;
  const MergeSide& right_;
  MergeLoop loop_;
  Buffer both_;  // Where each fiber would start if no entries merged.
  Buffer starts_;
  Buffer inner_;
  Buffer values_;
};

}  // namespace

Fibers merge(const MergeSide& left, const MergeSide& right, Dtype dtype, MergeLoop loop) {
  return Merge(left, right, dtype, loop).run();
}

}  // namespace fibril::fibers
