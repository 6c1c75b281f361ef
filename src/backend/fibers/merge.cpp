#include "backend/fibers/merge.h"

#include "backend/fibers/executor.h"

namespace fibril::fibers {
namespace {

/// Where a merged entry comes from, counted from the start of its batch. 0 stands for the fill.
struct Origins {
  Index* left;
  Index* right;
};

/// Lists the entries of a batch of fibers, and sets where each fiber ends among them.
class BatchMerger {
 public:
  BatchMerger(const MergeSide& left, const MergeSide& right)
      : a_(left.fibers.pattern()),
        b_(right.fibers.pattern()),
        keeps_left_(left.keeps_own),
        keeps_right_(right.keeps_own) {}

  Index run(Range fibers, Index* inner, Origins origins, Index* ends) const {
    const Index a_first = a_.starts[fibers.begin] - 1;
    const Index b_first = b_.starts[fibers.begin] - 1;
    Index count = 0;
    Index i = a_first + 1;
    Index j = b_first + 1;
    const auto list = [&](Index coordinate, Index from_left, Index from_right) {
      inner[count] = coordinate;
      origins.left[count] = from_left;
      origins.right[count] = from_right;
    };
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      const Index a_end = a_.starts[fiber + 1];
      const Index b_end = b_.starts[fiber + 1];
      while (i < a_end && j < b_end) {
        const Index x = a_.inner[i];
        const Index y = b_.inner[j];
        const Index in_left = x <= y;
        const Index in_right = y <= x;
        list(std::min(x, y), (i - a_first) & -in_left, (j - b_first) & -in_right);
        count += (in_left | keeps_right_) & (in_right | keeps_left_);
        i += in_left;
        j += in_right;
      }
      for (; keeps_left_ != 0 && i < a_end; ++i, ++count) list(a_.inner[i], i - a_first, 0);
      for (; keeps_right_ != 0 && j < b_end; ++j, ++count) list(b_.inner[j], 0, j - b_first);
      i = a_end;
      j = b_end;
      *ends++ = count;
    }
    return count;
  }

 private:
  Pattern a_;
  Pattern b_;
  Index keeps_left_;
  Index keeps_right_;
};

/// One side's values for the merged entries of a batch.
template <class Value>
void line_up(const MergeSide& side, Range fibers, const Index* origins, Index count, Value* table,
             Value* to) {
  const Index* starts = side.fibers.pattern().starts;
  const Value* values = elements<Value>(side.fibers.values);
  std::memcpy(table, side.fill.data(), sizeof(Value));
  std::copy(values + starts[fibers.begin], values + starts[fibers.end], table + 1);
#pragma GCC unroll 4
  for (Index k = 0; k < count; ++k) to[k] = table[origins[k]];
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
    inner_ = Buffer(Dtype::int32, most + 1);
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
    Buffer origins;
    Buffer values;
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      batch = next_batch(both, {batch.begin, fibers.end});
      const std::int64_t room = both[batch.end] - both[batch.begin] + 1;
      if (origins.size() < 2 * room) {
        origins = Buffer(Dtype::int32, 2 * (room + (room / 4)));
        values = Buffer(left_.fibers.values.dtype(), 3 * origins.size() / 2);
      }
      const Origins from{origins.data<Index>(), origins.data<Index>() + room};
      Index* ends = starts_.data<Index>() + batch.begin + 1;
      const Index count =
          BatchMerger(left_, right_).run(batch, inner_.data<Index>() + written.end, from, ends);
      for (Index& end : std::span(ends, batch.size())) end += static_cast<Index>(written.end);
      cpu::visit_width(values.width(), [&](auto size) {
        auto* first = values.data<Bytes<size>>();
        line_up(left_, batch, from.left, count, first + (2 * room), first);
        line_up(right_, batch, from.right, count, first + (2 * room), first + room);
        loop_(first, first + room, values_.at(written.end), count);
      });
      written.end += count;
    }
    return written;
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
