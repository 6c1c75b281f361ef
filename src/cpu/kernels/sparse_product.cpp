#include "cpu/kernels/executor.h"
#include "cpu/kernels/number_types.h"
#include "cpu/kernels/product_size.h"
#include "cpu/kernels/products.h"
#include "cpu/kernels/sort.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// Calls `visit(left entry, right entry)` for each pair that meets in a fiber of the product. The
/// right operand's fibers lie anywhere, so each is prefetched, with its values if they are given.
template <class Value, class Visit>
void for_pairs(NarrowPattern left, NarrowPattern right, const Value* right_values,
               std::int64_t fiber, Visit visit) {
  constexpr std::int64_t ahead = 6;
  for (std::int64_t i = left.starts[fiber], last = left.starts[fiber + 1]; i < last; ++i) {
    if (i + (2 * ahead) < left.entries) {
      __builtin_prefetch(right.starts + left.inner[i + (2 * ahead)]);
      const Index32 coming = right.starts[left.inner[i + ahead]];
      __builtin_prefetch(right.inner + coming);
      if constexpr (!std::is_void_v<Value>) __builtin_prefetch(right_values + coming);
    }
    const Index32 middle = left.inner[i];
    for (std::int64_t j = right.starts[middle], end = right.starts[middle + 1]; j < end; ++j) {
      visit(i, j);
    }
  }
}

/// Notes which columns the current fiber has reached, without being cleared between fibers.
class Marks {
 public:
  explicit Marks(std::int64_t columns) : marks_(Buffer::zeroed(Dtype::int32, columns)) {}

  /// A function that marks a column, and gives 1 if it is new to this fiber, and else 0.
  auto for_fiber(std::int64_t fiber) const {
    return [marks = marks_.data<Index32>(), mark = static_cast<Index32>(fiber + 1)](
               Index32 column) { return std::exchange(marks[column], mark) != mark ? 1 : 0; };
  }

 private:
  Buffer marks_;
};

template <class Value, class Wide>
void multiply_share(const Fibers& left, const Fibers& right, Range fibers, Indices starts,
                    NarrowOutput<Value> to) {
  const Marks marks(right.extent);
  const Buffer row = Buffer::zeroed(dtype_of<Wide>, right.extent);
  std::vector<Index32> reached;
  Ranker ranker;
  cpu::vectorized([&, to, starts, a = left.narrow_pattern(), b = right.narrow_pattern(),
                   sums = row.data<Wide>(), scales = elements<Value>(left.values),
                   values = elements<Value>(right.values)] {
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      const std::int64_t begin = starts[fiber];
      const auto length = static_cast<Index32>(starts[fiber + 1] - begin);
      if (length == 0) continue;
      if (std::ssize(reached) < length + Ranker::overrun) reached.resize(length + Ranker::overrun);
      Index32* columns = reached.data();
      Index32* next = columns;
      for_pairs(a, b, values, fiber, [&, is_new = marks.for_fiber(fiber)](auto i, auto j) {
        const Index32 column = *next = b.inner[j];
        next += is_new(column);
        sums[column] += times<Wide>(scales[i], values[j]);
      });
      const Index32* ranks = ranker.rank(columns, length);
      for (Index32 k = 0; k < length; ++k) {
        to.inner[begin + ranks[k]] = columns[k];
        to.values[begin + ranks[k]] = static_cast<Value>(std::exchange(sums[columns[k]], Wide{}));
      }
    }
  });
}

Index32 count_fiber(NarrowPattern left, NarrowPattern right, const Marks& marks,
                    std::int64_t fiber) {
  Index32 length = 0;
  for_pairs<void>(left, right, nullptr, fiber, [&, is_new = marks.for_fiber(fiber)](auto, auto j) {
    length += is_new(right.inner[j]);
  });
  return length;
}

Index32 longest_fiber(const Fibers& fibers) {
  const NarrowPattern pattern = fibers.narrow_pattern();
  Index32 longest = 0;
  for (std::int64_t fiber = 0; fiber < fibers.count(); ++fiber) {
    longest = std::max(longest, pattern.length(fiber));
  }
  return longest;
}

/// A lower bound on the product's entries: each of its fibers is at least as long as any right
/// fiber that is added into it. This takes one pass, where counting a vast product would take
/// hours.
std::int64_t fewest_entries(const Fibers& left, const Fibers& right) {
  const NarrowPattern a = left.narrow_pattern();
  const NarrowPattern b = right.narrow_pattern();
  std::int64_t least = 0;
  for (std::int64_t fiber = 0; fiber < left.count(); ++fiber) {
    Index32 longest = 0;
    for (Index32 i = a.starts[fiber]; i < a.starts[fiber + 1]; ++i) {
      longest = std::max(longest, b.length(a.inner[i]));
    }
    least += longest;
  }
  return least;
}

}  // namespace

Fibers multiply(const Fibers& left, const Fibers& right) {
  trace("multiply");
  const std::int64_t longest = longest_fiber(right);
  const int entry_bytes = int{sizeof(Index32)} + itemsize(left.values.dtype());
  if (left.count() * longest > largest_index32) {
    require_room(fewest_entries(left, right), entry_bytes, "the product, at the least,");
  }
  cpu::require_room_for_product(left.count(), static_cast<double>(left.entries() * longest),
                                entry_bytes, [&, marks = Marks(right.extent)](std::int64_t fiber) {
                                  return count_fiber(left.narrow_pattern(), right.narrow_pattern(),
                                                     marks, fiber);
                                });
  const std::int64_t weight = 2 + (2 * right.entries() / (right.count() + 1));
  const Shares shares(left.narrow_pattern().starts, left.count(), weight);
  const Buffer lengths(Dtype::int32, left.count() + 1);
  shares.run([&, a = left.narrow_pattern(), b = right.narrow_pattern()](int, Range fibers) {
    const Marks marks(right.extent);
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      if (fiber % 64 == 0) Interruption::poll();
      lengths.data<Index32>()[fiber + 1] = count_fiber(a, b, marks, fiber);
    }
  });
  const Array starts = accumulate_lengths(lengths);
  const Indices at = starts;
  require_room(at[left.count()], entry_bytes, "the product");
  const Buffer inner(Dtype::int32, at[left.count()]);
  const Buffer values(left.values.dtype(), inner.size());
  NumberTypes{values.dtype(), wide_dtype(values.dtype())}.visit([&]<class Value, class Wide>() {
    shares.run([&](int, Range fibers) {
      multiply_share<Value, Wide>(left, right, fibers, at,
                                  {inner.data<Index32>(), values.data<Value>()});
    });
  });
  return {starts, inner.array(), values.array(), right.extent, left.outer};
}

}  // namespace fibril::fibers
