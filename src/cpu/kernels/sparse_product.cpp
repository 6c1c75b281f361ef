#include "cpu/kernels/executor.h"
#include "cpu/kernels/number_types.h"
#include "cpu/kernels/product_row.h"
#include "cpu/kernels/product_size.h"
#include "cpu/kernels/products.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

Index32 longest_fiber(const Fibers& fibers) {
  return cpu::vectorized([pattern = fibers.narrow_pattern(), count = fibers.count()] {
    Index32 longest = 0;
    for (std::int64_t fiber = 0; fiber < count; ++fiber) {
      longest = std::max(longest, pattern.length(fiber));
    }
    return longest;
  });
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

/// The first fibers of a share, which were computed before their place in the result was known.
struct Draft {
  Buffer inner;
  Buffer values;
  std::int64_t end = 0;  ///< The first fiber that is not in the draft.
};

/// Sets the length of each fiber. Counting a fiber costs a third of summing it, so fibers are
/// summed at once for as long as they fit a draft of `room` entries.
template <class Value, class Wide>
Draft measure_share(const Fibers& left, const Fibers& right, Range fibers, std::int64_t room,
                    Index32* lengths) {
  Draft draft{{Dtype::int32, room}, {dtype_of<Value>, room}, fibers.end};
  ProductRow<Value, Wide> row(left, right);
  cpu::vectorized([&, inner = draft.inner.data<Index32>(), values = draft.values.data<Value>()] {
    for (std::int64_t fiber = fibers.begin, used = 0; fiber < fibers.end; ++fiber) {
      if (fiber % 64 == 0) Interruption::poll();
      if (fiber > draft.end) {
        lengths[fiber] = row.count(fiber);
        continue;
      }
      const Index32 length = lengths[fiber] = row.sum(fiber);
      if (used + length > room) {
        draft.end = fiber;
        row.discard();
      } else if (length > 0) {
        row.write(fiber, length, {inner + used, values + used});
        used += length;
      }
    }
  });
  return draft;
}

/// Copies a share's draft to its place, and sums the share's other fibers.
template <class Value, class Wide>
void write_share(const Fibers& left, const Fibers& right, Range fibers, Draft draft, Indices starts,
                 NarrowOutput<Value> to) {
  const Range drafted{starts[fibers.begin], starts[draft.end]};
  std::copy_n(draft.inner.data<Index32>(), drafted.size(), to.inner + drafted.begin);
  std::copy_n(draft.values.data<Value>(), drafted.size(), to.values + drafted.begin);
  fibers.begin = std::exchange(draft, {}).end;
  if (fibers.size() == 0) return;
  ProductRow<Value, Wide> row(left, right);
  cpu::vectorized([&, fibers, starts, to] {
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      if (fiber % 64 == 0) Interruption::poll();
      const std::int64_t begin = starts[fiber];
      if (starts[fiber + 1] == begin) continue;
      row.write(fiber, row.sum(fiber), {to.inner + begin, to.values + begin});
    }
  });
}

template <class Value, class Wide>
Fibers multiply_as(const Fibers& left, const Fibers& right) {
  constexpr int entry_bytes = sizeof(Index32) + sizeof(Value);
  const std::int64_t longest = longest_fiber(right);
  if (left.count() * longest > largest_index32) {
    require_room(fewest_entries(left, right), entry_bytes, "the product, at the least,");
  }
  std::optional<ProductRow<Value, Wide>> sampler;
  cpu::require_room_for_product(left.count(), static_cast<double>(left.entries() * longest),
                                entry_bytes, [&](std::int64_t fiber) {
                                  if (!sampler) sampler.emplace(left, right);
                                  return sampler->count(fiber);
                                });
  sampler.reset();

  const std::int64_t weight = 2 + (2 * right.entries() / (right.count() + 1));
  const Shares shares(left.narrow_pattern().starts, left.count(), weight);
  // The drafts are all the memory that the product takes beside its result.
  const std::int64_t room = std::min({3 * tuning.cached_entries / shares.size(),
                                      left.entries() * longest, left.count() * right.extent});
  const Buffer lengths(Dtype::int32, left.count() + 1);
  std::vector<Draft> drafts(shares.size());
  shares.run([&](int share, Range fibers) {
    drafts[share] =
        measure_share<Value, Wide>(left, right, fibers, room, lengths.data<Index32>() + 1);
  });

  const Array starts = accumulate_lengths(lengths);
  const std::int64_t entries = Indices(starts)[left.count()];
  require_room(entries, entry_bytes, "the product");
  const Buffer inner(Dtype::int32, entries);
  const Buffer values(dtype_of<Value>, entries);
  shares.run([&](int share, Range fibers) {
    write_share<Value, Wide>(left, right, fibers, std::move(drafts[share]), starts,
                             {inner.data<Index32>(), values.data<Value>()});
  });
  return {starts, inner.array(), values.array(), right.extent, left.outer};
}

}  // namespace

Fibers multiply(const Fibers& left, const Fibers& right) {
  trace("multiply");
  Fibers product;
  NumberTypes{left.values.dtype(), wide_dtype(left.values.dtype())}.visit(
      [&]<class Value, class Wide>() {
        if constexpr (sizeof(Wide) >= 8) product = multiply_as<Value, Wide>(left, right);
      });
  return product;
}

}  // namespace fibril::fibers
