#include "cpu/kernels/executor.h"
#include "cpu/kernels/number_types.h"
#include "cpu/kernels/product_size.h"
#include "cpu/kernels/products.h"
#include "cpu/kernels/sort.h"

namespace fibril::fibers {
namespace {

/// Calls `visit(left entry, right entry)` for each pair that meets in a fiber of the product. The
/// right's fibers lie anywhere, so each is asked for early, with its values if they are given.
template <class Value, class Visit>
void for_pairs(Pattern left, Pattern right, const Value* right_values, std::int64_t fiber,
               Visit visit) {
  constexpr std::int64_t ahead = 6;
  for (std::int64_t i = left.starts[fiber], last = left.starts[fiber + 1]; i < last; ++i) {
    if (i + (2 * ahead) < left.entries) {
      __builtin_prefetch(right.starts + left.inner[i + (2 * ahead)]);
      const Index coming = right.starts[left.inner[i + ahead]];
      __builtin_prefetch(right.inner + coming);
      if constexpr (!std::is_void_v<Value>) __builtin_prefetch(right_values + coming);
    }
    const Index middle = left.inner[i];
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
    return [marks = marks_.data<Index>(), mark = static_cast<Index>(fiber + 1)](Index column) {
      return std::exchange(marks[column], mark) != mark ? 1 : 0;
    };
  }

 private:
  Buffer marks_;
};

template <class Value, class Wide>
void multiply_share(const Fibers& left, const Fibers& right, Range fibers, const Index* starts,
                    Output<Value> to) {
  const Marks marks(right.extent);
  const Buffer row = Buffer::zeroed(dtype_of<Wide>, right.extent);
  std::vector<Index> reached;
  Ranker ranker;
  cpu::vectorized([&, to, starts, a = left.pattern(), b = right.pattern(), sums = row.data<Wide>(),
                   scales = elements<Value>(left.values), values = elements<Value>(right.values)] {
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      const Index begin = starts[fiber];
      const Index length = starts[fiber + 1] - begin;
      if (std::ssize(reached) < length + Ranker::overrun) reached.resize(length + Ranker::overrun);
      Index* columns = reached.data();
      Index* next = columns;
      for_pairs(a, b, values, fiber, [&, is_new = marks.for_fiber(fiber)](auto i, auto j) {
        const Index column = *next = b.inner[j];
        next += is_new(column);
        sums[column] += times<Wide>(scales[i], values[j]);
      });
      const Index* ranks = ranker.rank(columns, length);
      for (Index k = 0; k < length; ++k) {
        to.inner[begin + ranks[k]] = columns[k];
        to.values[begin + ranks[k]] = static_cast<Value>(std::exchange(sums[columns[k]], Wide{}));
      }
    }
  });
}

Index count_fiber(Pattern left, Pattern right, const Marks& marks, std::int64_t fiber) {
  Index length = 0;
  for_pairs<void>(left, right, nullptr, fiber, [&, is_new = marks.for_fiber(fiber)](auto, auto j) {
    length += is_new(right.inner[j]);
  });
  return length;
}

Index longest_fiber(const Fibers& fibers) {
  const Pattern pattern = fibers.pattern();
  Index longest = 0;
  for (std::int64_t fiber = 0; fiber < fibers.count(); ++fiber) {
    longest = std::max(longest, pattern.length(fiber));
  }
  return longest;
}

/// A fiber of the product is as long as any that it adds up. Counting a vast product would take
/// hours.
bool is_surely_too_large(const Fibers& left, const Fibers& right) {
  const Pattern a = left.pattern();
  const Pattern b = right.pattern();
  std::int64_t least = 0;
  for (std::int64_t fiber = 0; fiber < left.count(); ++fiber) {
    Index longest = 0;
    for (Index i = a.starts[fiber]; i < a.starts[fiber + 1]; ++i) {
      longest = std::max(longest, b.length(a.inner[i]));
    }
    least += longest;
  }
  return least > most_entries;
}

}  // namespace

std::optional<Fibers> multiply(const Fibers& left, const Fibers& right) {
  const std::int64_t longest = longest_fiber(right);
  if (left.count() * longest > most_entries && is_surely_too_large(left, right)) {
    return std::nullopt;
  }
  const int entry_bytes = int{sizeof(Index)} + itemsize(left.values.dtype());
  cpu::require_room_for_product(left.count(), static_cast<double>(left.entries() * longest),
                                entry_bytes, [&, marks = Marks(right.extent)](std::int64_t fiber) {
                                  return count_fiber(left.pattern(), right.pattern(), marks, fiber);
                                });
  const std::int64_t weight = 2 + (2 * right.entries() / (right.count() + 1));
  const Shares shares(left.pattern().starts, left.count(), weight);
  const Buffer lengths(Dtype::int32, left.count() + 1);
  shares.run([&, a = left.pattern(), b = right.pattern()](int, Range fibers) {
    const Marks marks(right.extent);
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      if (fiber % 64 == 0) Interruption::poll();
      lengths.data<Index>()[fiber + 1] = count_fiber(a, b, marks, fiber);
    }
  });
  const std::optional<Array> starts = accumulate_lengths(lengths);
  if (!starts) return std::nullopt;

  const Index* at = elements<Index>(*starts);
  require_room(at[left.count()], entry_bytes, "the product");
  const Buffer inner(Dtype::int32, at[left.count()]);
  const Buffer values(left.values.dtype(), inner.size());
  NumberTypes{values.dtype(), wide_dtype(values.dtype())}.visit([&]<class Value, class Wide>() {
    shares.run([&](int, Range fibers) {
      multiply_share<Value, Wide>(left, right, fibers, at,
                                  {inner.data<Index>(), values.data<Value>()});
    });
  });
  return Fibers{*starts, inner.array(), values.array(), right.extent};
}

}  // namespace fibril::fibers
