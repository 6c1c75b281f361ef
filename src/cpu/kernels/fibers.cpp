#include "cpu/kernels/fibers.h"

#include "core/shape.h"
#include "cpu/kernels/executor.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

Array one_run_of(std::int64_t entries) {
  const Buffer ends(Dtype::int32, 2);
  ends.data<Index>()[0] = 0;
  ends.data<Index>()[1] = static_cast<Index>(entries);
  return ends.array();
}

/// Sets the starts of a range of fibers, given each entry's fiber and the entries of those.
void find_starts(const Index* owners, Range entries, Range fibers, Index* starts) {
  constexpr std::int64_t worth_a_search = 48;
  if (fibers.size() * worth_a_search <= entries.size()) {
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      starts[fiber] = static_cast<Index>(
          std::lower_bound(owners + entries.begin, owners + entries.end, fiber) - owners);
    }
    return;
  }
  // Without a branch: from the back, each entry claims to start its fiber, and the last claim
  // stands. An empty fiber starts where the next one does.
  auto next = static_cast<Index>(entries.end);
  std::fill(starts + fibers.begin, starts + fibers.end, next);
#pragma GCC unroll 4
  for (std::int64_t i = entries.end - 1; i >= entries.begin; --i) {
    starts[owners[i]] = static_cast<Index>(i);
  }
  for (std::int64_t fiber = fibers.end - 1; fiber >= fibers.begin; --fiber) {
    starts[fiber] = next = std::min(next, starts[fiber]);
  }
}

Array starts_of_owners(const Array& sorted_owners, std::int64_t count) {
  const Index* owners = elements<Index>(sorted_owners);
  const std::int64_t entries = sorted_owners.size();
  const auto first_entry = [&](std::int64_t fiber) {
    return std::lower_bound(owners, owners + entries, fiber) - owners;
  };
  const Buffer starts(Dtype::int32, count + 1);
  Parts(count + 1, threads_for(entries + count)).run([&](int, Range some) {
    find_starts(owners, {first_entry(some.begin), first_entry(some.end)}, some,
                starts.data<Index>());
  });
  return starts.array();
}

/// Each entry's fiber.
Array owners_of(const Fibers& fibers) {
  const Buffer owners(Dtype::int32, fibers.entries());
  for_pieces(fibers.starts, [to = owners.data<Index>()](auto fiber, Range entries, auto limit) {
    fill_run(static_cast<Index>(fiber), to, entries, limit);
  });
  return owners.array();
}

/// The cell of the outer levels, row-major, under which each entry of a tensor lies.
Array owners_of(const Tensor& tensor) {
  const Layout& layout = layout_of(tensor);
  if (lists_fibers(layout)) {
    return cpu::as_dtype(levels_of(tensor)[0].coordinates, Dtype::int32);
  }
  std::vector<Array> columns = cpu::collect_columns(cpu::StoredEntries::of(tensor));
  columns.pop_back();
  const Shape outer(layout.level_sizes().begin(), layout.level_sizes().end() - 1);
  return cpu::as_dtype(columns.size() == 1 ? columns[0] : cpu::ravel(columns, outer), Dtype::int32);
}

Tensor with_dense_outer_levels(const Fibers& fibers, Layout layout, const Scalar& fill) {
  Arrays arrays{std::vector<LevelArrays>(layout.rank()), fibers.values};
  arrays.levels.back() = {fibers.starts, fibers.inner};
  return TensorState::make(std::move(layout), std::move(arrays), fill, fibers.entries());
}

}  // namespace

bool has_fibers(const Tensor& tensor) {
  if (kernel_for(layout_of(tensor), tensor.nnz()) != Kernel::fibers) return false;
  // Borrowed arrays keep whatever width they came in.
  const auto& [positions, coordinates] = TensorState::of(tensor).levels().back();
  return coordinates.dtype() == Dtype::int32 && (!positions || positions.dtype() == Dtype::int32);
}

Fibers fibers_of(const Tensor& tensor) {
  const Layout& layout = layout_of(tensor);
  const LevelArrays& last = levels_of(tensor).back();
  Fibers fibers{last.positions, last.coordinates, tensor.storage().values(),
                layout.level_sizes().back()};
  if (stores_fiber_starts(layout)) return fibers;
  const std::int64_t count = *fiber_count(layout);
  fibers.starts = fibers.entries() == 0 ? Buffer::zeroed(Dtype::int32, count + 1).array()
                                        : starts_of_owners(owners_of(tensor), count);
  return fibers;
}

Tensor tensor_of(const Fibers& fibers, Layout target, const Scalar& fill) {
  if (stores_fiber_starts(target)) {
    return with_dense_outer_levels(fibers, std::move(target), fill);
  }
  if (lists_fibers(target)) {
    Arrays arrays{{{one_run_of(fibers.entries()), owners_of(fibers)}, {{}, fibers.inner}},
                  fibers.values};
    return TensorState::make(std::move(target), std::move(arrays), fill, fibers.entries());
  }
  const Tensor rows = with_dense_outer_levels(fibers, with_fiber_starts(target), fill);
  return cpu::change_layout(rows, plan_layout(layout_of(rows), target), target);
}

Fibers single_fiber(Array inner, Array values, std::int64_t extent) {
  const std::int64_t entries = values.size();
  return {one_run_of(entries), std::move(inner), std::move(values), extent};
}

Array counting(std::int64_t count) {
  const Buffer numbers(Dtype::int32, count);
  for_each_part(count, [to = numbers.data<Index>()](Range part) {
    cpu::vectorized(
        [=] { std::iota(to + part.begin, to + part.end, static_cast<Index>(part.begin)); });
  });
  return numbers.array();
}

Array starts_of_run(const Index* starts, Range fibers) {
  const Buffer own(Dtype::int32, fibers.size() + 1);
  const Index* old = starts + fibers.begin;
  std::transform(old, old + own.size(), own.data<Index>(),
                 [first = *old](Index start) { return start - first; });
  return own.array();
}

Array every_nth_start(const Array& starts, std::int64_t step) {
  if (step == 1) return starts;
  return cpu::cast_array({Dtype::int32, starts.data(), ((starts.size() - 1) / step) + 1, step},
                         Dtype::int32);
}

}  // namespace fibril::fibers
