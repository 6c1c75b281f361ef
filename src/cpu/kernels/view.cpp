#include "cpu/kernels/view.h"

#include "core/shape.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/keys.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/stored_entries.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// Sets the starts of a range of fibers, given each entry's fiber and the entries of those fibers.
template <class Owner, class Index>
void find_starts(const Owner* owners, Range entries, Range fibers, Index* starts) {
  constexpr std::int64_t worth_a_search = 48;
  if (fibers.size() * worth_a_search <= entries.size()) {
    for (std::int64_t fiber = fibers.begin; fiber < fibers.end; ++fiber) {
      starts[fiber] = static_cast<Index>(
          std::lower_bound(owners + entries.begin, owners + entries.end, fiber) - owners);
    }
    return;
  }
  // This loop has no branch. Going backwards, each entry writes its position as its fiber's start,
  // so the first entry's write remains. An empty fiber starts where the next fiber does.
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

/// The starts of `count` fibers, given each entry's fiber, in ascending order. O(entries + count).
Array starts_of_owners(const Array& sorted_owners, std::int64_t count) {
  const Indices owners = sorted_owners;
  const std::int64_t entries = sorted_owners.size();
  const Buffer starts(index_dtype(entries), count + 1);
  Parts(count + 1, threads_for(entries + count)).run([&](int, Range fibers) {
    const Range own{owners.count_below(entries, fibers.begin),
                    owners.count_below(entries, fibers.end)};
    owners.visit([&](const auto* from) {
      MutableIndices(starts).visit([&](auto* to) { find_starts(from, own, fibers, to); });
    });
  });
  return starts.array();
}

/// What a tensor stores down to some level, with a column for each level so far. In a tree such as
/// CSF these nodes are far fewer than the entries, and the positions below say where each starts.
class Nodes {
 public:
  Nodes(const Tensor& tensor, int split)
      : tensor_(tensor),
        depth_(depth_for(layout_of(tensor), split)),
        list_(depth_ == layout_of(tensor).level_count()
                  ? cpu::StoredEntries::of(tensor)
                  : cpu::StoredEntries(layout_of(tensor),
                                       std::span(levels_of(tensor)).first(depth_), {})) {}

  const cpu::Entries& list() const { return list_; }

  /// The first entry under each of these nodes.
  Array first_entries(Array nodes) const {
    for (const LevelArrays& level : std::span(levels_of(tensor_)).subspan(depth_)) {
      if (level.positions) nodes = look_up(at_least_32_bits(level.positions), nodes);
    }
    return nodes;
  }

 private:
  /// Where padding or loose positions lie below the split, the entries themselves are the nodes.
  static int depth_for(const Layout& layout, int split) {
    const std::span levels(layout.levels());
    while (split < std::ssize(levels) && levels[split].kind == LevelKind::singleton) ++split;
    return std::ranges::all_of(levels.subspan(split), lists_coordinates) ? split
                                                                         : layout.level_count();
  }

  const Tensor& tensor_;
  int depth_;
  cpu::StoredEntries list_;
};

/// The starts before the last level, if the tensor stores them or has kept them.
Array table_at_hand(const Tensor& tensor) {
  const TensorState& state = TensorState::of(tensor);
  if (stores_fiber_starts(state.layout))
    return at_least_32_bits(levels_of(tensor).back().positions);
  return state.kept_starts ? state.kept_starts->get() : Array();
}

}  // namespace

Array table_of(const Tensor& tensor, int split) {
  trace("table");
  if (split == 0) return cpu::one_run_of(tensor.nnz());
  const std::span sizes(layout_of(tensor).level_sizes());
  const int last = layout_of(tensor).level_count() - 1;
  if (const Array finest = split <= last ? table_at_hand(tensor) : Array()) {
    return every_nth_start(finest, *cell_count(sizes.subspan(split, last - split)));
  }
  const Shape outer(sizes.begin(), sizes.begin() + split);
  const std::int64_t count = *cell_count(outer);
  if (tensor.nnz() == 0) return Buffer::zeroed(Dtype::int32, count + 1).array();
  if (layout_of(tensor).is_dense()) return cpu::progression(0, tensor.nnz() / count, count + 1);

  const Nodes nodes(tensor, split);
  const std::vector<Array> columns = cpu::collect_columns(nodes.list(), all_axes(split));
  const Array owners = split == 1 ? at_least_32_bits(columns[0])
                                  : Keys(columns, strides_of(outer)).all(index_dtype(count));
  Array starts = nodes.first_entries(starts_of_owners(owners, count));
  const std::shared_ptr<KeptStarts>& kept = TensorState::of(tensor).kept_starts;
  if (kept && split == last && count <= tensor.nnz()) kept->keep(starts);
  return starts;
}

Outline list_of(const Tensor& tensor, int split) {
  trace("list");
  if (split == 0) return {cpu::one_run_of(tensor.nnz())};
  const Nodes nodes(tensor, split);
  Outline outline = cpu::list_fibers(nodes.list(), split);
  outline.starts = tensor.nnz() == 0 ? Buffer::zeroed(Dtype::int32, outline.count() + 1).array()
                                     : nodes.first_entries(outline.starts);
  return outline;
}

Outline outline_of(const Tensor& tensor, int split) {
  return affords_table(layout_of(tensor), split, tensor.nnz()) ? Outline{table_of(tensor, split)}
                                                               : list_of(tensor, split);
}

Outline outline_along(const Tensor& tensor, const Axes& axes, cpu::AxisEntries& entries) {
  const int split = static_cast<int>(axes.size());
  if (leads_with(layout_of(tensor), axes)) return outline_of(tensor, split);
  entries.sort_on(split);
  return cpu::list_fibers(entries, split);
}

std::vector<Array> inner_of(const Tensor& tensor, int split) {
  const Layout& layout = layout_of(tensor);
  if (split + 1 == layout.level_count() && lists_coordinates(layout.levels().back())) {
    return {levels_of(tensor).back().coordinates};
  }
  return cpu::collect_columns(cpu::StoredEntries::of(tensor),
                              other_axes(all_axes(split), layout.level_count()));
}

Fibers fibers_of(const Tensor& tensor) {
  const Layout& layout = layout_of(tensor);
  const int last = layout.level_count() - 1;
  auto [starts, outer] = outline_of(tensor, last);
  const bool is_plain = lists_coordinates(layout.levels().back());
  return {
      std::move(starts),
      at_least_32_bits(is_plain ? levels_of(tensor)[last].coordinates : inner_of(tensor, last)[0]),
      is_plain ? tensor.storage().values() : tensor.data(), layout.level_sizes()[last],
      std::move(outer)};
}

bool has_table(const Tensor& tensor) {
  return kernel_for(layout_of(tensor), tensor.nnz()) == Kernel::fibers;
}

bool has_table_at_hand(const Tensor& tensor) {
  const TensorState& state = TensorState::of(tensor);
  return stores_fiber_starts(state.layout) || (state.kept_starts && state.kept_starts->get());
}

}  // namespace fibril::fibers
