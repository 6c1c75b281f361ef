#include "cpu/kernels/merge.h"

#include <ranges>

#include "core/shape.h"
#include "cpu/kernels/bit_keys.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/merge_loops.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// The first of some numbers for which `is_before` is false.
template <class Test>
std::int64_t count_before(Range numbers, Test is_before) {
  const auto all = std::views::iota(numbers.begin, numbers.end);
  return numbers.begin + (std::ranges::partition_point(all, is_before) - all.begin());
}

template <class Visit>
void visit_keys(int width, void* keys, Visit visit) {
  if (width == 4) return visit(static_cast<Word<4>*>(keys));
  width == 8 ? visit(static_cast<Word<8>*>(keys)) : visit(static_cast<Word<16>*>(keys));
}

/// A position in both sides, such that every cell before it is lower than every cell after it.
struct Cut {
  std::int64_t fiber = 0;
  std::int64_t left = 0;
  std::int64_t right = 0;

  std::int64_t passed() const { return left + right; }
  friend bool operator==(const Cut&, const Cut&) = default;
};

/// Merges sides whose fibers correspond. Cuts may fall inside long fibers, so threads and batches
/// get equal work whether there is one fiber or a million.
class Merge {
 public:
  Merge(const MergeSide& left, const MergeSide& right, std::span<const std::int64_t> inner_sizes,
        Dtype dtype, MergeLoop loop)
      : left_(left),
        right_(right),
        sizes_(inner_sizes),
        keys_(inner_sizes),
        left_starts_(left.entries.outline.starts),
        right_starts_(right.entries.outline.starts),
        end_{left.entries.outline.count(), left.entries.values.size(), right.entries.values.size()},
        loop_(loop),
        starts_(index_dtype(end_.passed()), end_.fiber + 1) {
    require_room(end_.passed(), (4 * std::ssize(sizes_)) + itemsize(dtype), "the result");
    for (const std::int64_t size : sizes_) lanes_.emplace_back(index_dtype(size), end_.passed());
    lanes_.emplace_back(dtype, end_.passed());
    MutableIndices(starts_).set(0, 0);
  }

  /// Each share writes where its entries would start if none merged, and the gaps are then closed.
  SplitEntries run() && {
    const Parts parts(end_.passed(), threads_for(2 * end_.passed()));
    std::vector<Share> shares(parts.size());
    parts.run([&](int part, Range work) {
      shares[part] =
          merge_share(part == 0 ? Cut{} : cut_after(work.begin, {}), cut_after(work.end, {}));
    });
    return close_gaps(shares);
  }

 private:
  struct Share {
    Range fibers;  ///< The fibers that end in this share.
    Range written;
  };

  /// What one thread keeps between its batches.
  struct Room {
    Buffer starts;  ///< The starts of a batch's fibers: on the left, on the right, and merged.
    Buffer left_keys;
    Buffer right_keys;
    Buffer keys;
    /// The left side's values in the first half, and the right side's in the second.
    Buffer values;
  };

  static std::int64_t batch_size() { return ceil_div(tuning.tile, 2); }

  /// A cut with about `entries` entries before it. The search begins at the cut `earlier`. Only a
  /// fiber that is longer than a batch is cut inside.
  Cut cut_after(std::int64_t entries, Cut earlier) const {
    if (entries >= end_.passed()) return end_;
    const auto start_of = [&](std::int64_t fiber) {
      return Cut{fiber, left_starts_[fiber], right_starts_[fiber]};
    };
    const auto is_before = [&](std::int64_t fiber) { return start_of(fiber).passed() <= entries; };
    Range fibers{earlier.fiber, earlier.fiber};
    for (std::int64_t step = 128; is_before(fibers.end); step *= 2) {
      fibers = {fibers.end, std::min(fibers.end + step, end_.fiber)};
    }
    const Cut next = start_of(count_before(fibers, is_before));
    const Cut start = start_of(next.fiber - 1);
    if (next.passed() - start.passed() <= batch_size()) return start;
    const Range choices{std::max({start.left, earlier.left, entries - next.right}),
                        std::min(next.left, entries - std::max(start.right, earlier.right))};
    const auto order = [&](std::int64_t i, std::int64_t j) {
      return keys_.key_at(left_.entries.inner, i) <=> keys_.key_at(right_.entries.inner, j);
    };
    const std::int64_t i = count_before(
        choices, [&](std::int64_t k) { return std::is_lteq(order(k, entries - k - 1)); });
    const std::int64_t j = entries - i;
    const bool parts_a_pair = i > start.left && j < next.right && std::is_eq(order(i - 1, j));
    return {start.fiber, i, parts_a_pair ? j + 1 : j};
  }

  Share merge_share(Cut from, Cut end) const {
    Share share{{from.fiber, end.fiber}, {from.passed(), from.passed()}};
    const std::int64_t most = std::min(end.passed() - from.passed(), batch_size() + 1);
    Room room{.starts = {},
              .left_keys = {},
              .right_keys = {},
              .keys = sizes_.size() == 1 ? Buffer() : Buffer(keys_.dtype(), most),
              .values = Buffer(left_.entries.values.dtype(), 2 * most)};
    while (from != end) {
      Interruption::poll();
      const std::int64_t goal = from.passed() + batch_size();
      const Cut to = goal >= end.passed() ? end : cut_after(goal, from);
      if (to.fiber == from.fiber) prefetch_after(to);
      const std::int64_t count = list_batch(from, to, share.written.end, room);
      loop_(room.values.at(0), room.values.at(most), lanes_.back().at(share.written.end), count);
      if (sizes_.size() > 1)
        keys_.unpack(room.keys, lanes_, {share.written.end, share.written.end + count});
      share.written.end += count;
      from = to;
    }
    return share;
  }

  /// Prefetches the coordinates after a cut, since the search for the next cut in a long fiber
  /// would otherwise wait for one cache miss after another. This must be inlined, because GCC drops
  /// a call that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch_after(Cut cut) const {
    for (const auto& [side, first] : {std::pair(&left_, cut.left), {&right_, cut.right}}) {
      for (const Array& column : side->entries.inner) {
        const std::int64_t end = std::min(first + (3 * batch_size() / 4), column.size());
        const std::int64_t per_line = 64 / itemsize(column.dtype());
        for (std::int64_t k = first; k < end; k += per_line)
          __builtin_prefetch(address_of(column, k));
      }
    }
  }

  /// One side's part of a batch, whose first and last fibers may be incomplete.
  template <class Key, class Value>
  SideBatch<Key, Value> batch_of(const MergeSide& side, Range fibers, Range entries,
                                 Index32* starts, Buffer& room) const {
    starts[0] = 0;
    copy_shifted(Indices(side.entries.outline.starts) + (fibers.begin + 1), fibers.size() - 1,
                 -entries.begin, starts + 1);
    starts[fibers.size()] = static_cast<Index32>(entries.size());
    Value fill{};
    if (side.fill) std::memcpy(&fill, side.fill->data(), sizeof(Value));
    return {starts, static_cast<const Key*>(keys_.pack(side.entries.inner, entries, room)),
            address_of(side.entries.values, entries.begin), fill};
  }

  /// Merges the entries between two cuts into `room`, and returns the number of merged entries.
  /// With a single inner column, the keys go straight into the result, from entry `first` on.
  std::int64_t list_batch(Cut from, Cut to, std::int64_t first, Room& room) const {
    const Range fibers{from.fiber, to.fiber + 1};
    const std::int64_t each = fibers.size() + 1;
    if (room.starts.size() < 3 * each) room.starts = Buffer(Dtype::int32, 4 * each);
    auto* starts = room.starts.data<Index32>();
    Index32* ends = starts + (2 * each);
    void* keys = sizes_.size() == 1 ? lanes_[0].at(first) : room.keys.at(0);
    visit_keys(itemsize(keys_.dtype()), keys, [&]<class Key>(Key* listed) {
      cpu::visit_width(room.values.width(), [&](auto size) {
        using Value = Word<size>;
        const auto a =
            batch_of<Key, Value>(left_, fibers, {from.left, to.left}, starts, room.left_keys);
        const auto b = batch_of<Key, Value>(right_, fibers, {from.right, to.right}, starts + each,
                                            room.right_keys);
        const auto list = [&, values = room.values.data<Value>()]<Merged Cells>() {
          BatchMerger<Key, Value, Cells>{a, b, listed, values, values + (room.values.size() / 2)}
              .run(fibers.size(), ends);
        };
        if (!right_.fill) return list.template operator()<Merged::over_left>();
        if (left_.keeps_own || right_.keeps_own) return list.template operator()<Merged::either>();
        list.template operator()<Merged::both>();
      });
    });
    copy_shifted(ends, fibers.size() - 1, first, MutableIndices(starts_) + (fibers.begin + 1));
    return ends[fibers.size() - 1];
  }

  SplitEntries close_gaps(std::span<const Share> shares) const {
    std::int64_t total = 0;
    for (const Share& share : shares) total += share.written.size();
    // A result that fills less than half of its buffers is copied to new ones, to free the rest.
    const bool moves_out = total < end_.passed() / 2;
    std::vector<Array> lanes(lanes_.size());
    parallel_for(std::ssize(lanes), threads_for(total), [&](std::int64_t lane) {
      const Buffer& from = lanes_[lane];
      const Buffer to = moves_out ? Buffer(from.dtype(), total) : from;
      std::int64_t before = 0;
      for (const auto& [fibers, written] : shares) {
        if (before != written.begin || moves_out) {
          std::memmove(to.at(before), from.at(written.begin), written.size() * to.width());
        }
        if (before != written.begin && lane == 0) {
          copy_shifted(Indices(starts_) + (fibers.begin + 1), fibers.size(), before - written.begin,
                       MutableIndices(starts_) + (fibers.begin + 1));
        }
        before += written.size();
      }
      lanes[lane] = to.array(total);
    });
    Array values = std::move(lanes.back());
    lanes.pop_back();
    return {{starts_.array(), left_.entries.outline.outer}, std::move(lanes), std::move(values)};
  }

  const MergeSide& left_;
  const MergeSide& right_;
  std::span<const std::int64_t> sizes_;
  BitKeys keys_;
  Indices left_starts_;
  Indices right_starts_;
  Cut end_;
  MergeLoop loop_;
  Buffer starts_;
  std::vector<Buffer> lanes_;  // The result's inner columns, and last its values.
};

/// The listed fibers as entries of their own, whose values are their lengths.
MergeSide lengths_of(const Outline& outline, std::span<const std::int64_t> sizes) {
  const Buffer lengths(Dtype::int64, outline.count());
  const Indices starts = outline.starts;
  for (std::int64_t fiber = 0; fiber < lengths.size(); ++fiber) {
    lengths.data<std::int64_t>()[fiber] = starts[fiber + 1] - starts[fiber];
  }
  const int split = split_for_keys(sizes);
  return {{cpu::list_fibers(cpu::ArrayEntries(outline.outer, outline.count()), split),
           {outline.outer.begin() + split, outline.outer.end()},
           lengths.array()},
          std::int64_t{0}};
}

/// Gives each outline an empty fiber wherever only the other outline has a fiber. This is itself a
/// merge, on the outer levels.
void align(Outline& left, Outline& right, std::span<const std::int64_t> outer_sizes) {
  const auto [both, right_lengths] =
      pair_up(lengths_of(left, outer_sizes), lengths_of(right, outer_sizes), outer_sizes);
  const auto starts_of = [](const Array& lengths) {
    return cpu::starts_of(lengths.size(),
                          [all = elements<std::int64_t>(lengths)](auto k) { return all[k]; });
  };
  left = {starts_of(both.values), columns_of(both, outer_sizes)};
  right = {starts_of(right_lengths), left.outer};
}

}  // namespace

SplitEntries merge(MergeSide left, MergeSide right, std::span<const std::int64_t> sizes,
                   Dtype dtype, MergeLoop loop) {
  trace("merge");
  for (MergeSide* side : {&left, &right}) {
    for (Array& column : side->entries.inner) column = at_least_32_bits(column);
  }
  const std::size_t split = sizes.size() - left.entries.inner.size();
  if (!left.entries.outline.outer.empty()) {
    align(left.entries.outline, right.entries.outline, sizes.first(split));
  }
  return Merge(left, right, sizes.subspan(split), dtype, loop).run();
}

std::pair<SplitEntries, Array> pair_up(MergeSide left, MergeSide right,
                                       std::span<const std::int64_t> sizes) {
  const Dtype dtype = left.entries.values.dtype();
  const Dtype twice_as_wide = dtype == Dtype::int64 ? Dtype::complex128 : Dtype::int64;
  const auto interleave = [&](const void* a, const void* b, void* pairs, std::int64_t count) {
    cpu::visit_column(itemsize(dtype), [=]<class Index>() {
      for (std::int64_t k = 0; k < count; ++k) {
        static_cast<Index*>(pairs)[2 * k] = static_cast<const Index*>(a)[k];
        static_cast<Index*>(pairs)[(2 * k) + 1] = static_cast<const Index*>(b)[k];
      }
    });
  };
  SplitEntries merged = merge(std::move(left), std::move(right), sizes, twice_as_wide, interleave);
  const Array pairs = merged.values;
  const auto side = [&](int k) {
    return cpu::cast_array(
        {dtype, elements<std::byte>(pairs) + (k * itemsize(dtype)), pairs.size(), 2}, dtype);
  };
  merged.values = side(0);
  return {std::move(merged), side(1)};
}

std::vector<Array> columns_of(const SplitEntries& entries, std::span<const std::int64_t> sizes) {
  return joined(outer_of_entries(entries.outline, sizes.first(sizes.size() - entries.inner.size())),
                entries.inner);
}

}  // namespace fibril::fibers
