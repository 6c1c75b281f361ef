// Unions and intersections of the cells that tensors store, and looking cells up. Every entry finds
// its own place by a binary search, so no fiber's length matters.
#include "core/shape.h"
#include "cuda/runs.cuh"
#include "cuda/search.cuh"

namespace fibril::cuda {
namespace {

/// Two sorted lists of entries as one, in which a cell that both store comes twice.
class Interleaving {
 public:
  Interleaving(const Tensor& left, const Tensor& right, const Layout& layout)
      : left_(stored_entries(left)),
        right_(stored_entries(right)),
        layout_(layout),
        places_{allocate(index_dtype(size()), left_.size()),
                allocate(index_dtype(size()), right_.size())},
        is_new_(allocate(Dtype::bool_, size())),
        values_{allocate(left.dtype(), size()), allocate(right.dtype(), size())} {
    place(0, left_, right_, right.fill_value());
    place(1, right_, left_, left.fill_value());
  }

  std::int64_t size() const { return left_.size() + right_.size(); }
  /// A flag for each merged entry, which is false for the second copy of a cell that both store.
  const Array& is_new() const { return is_new_; }
  /// The value of the left (0) or right (1) tensor at each merged entry.
  const Array& values(int side) const { return values_[side]; }

  std::vector<Array> columns() const {
    std::vector<Array> all;
    for (int level = 0; level < layout_.level_count(); ++level) {
      const Dtype dtype = index_dtype(layout_.level_sizes()[level]);
      all.push_back(allocate(dtype, size()));
      scatter(convert_indices(left_.columns[level], dtype), places_[0], all.back());
      scatter(convert_indices(right_.columns[level], dtype), places_[1], all.back());
    }
    return all;
  }

  /// This is public only because nvcc requires that of a function that defines a kernel lambda.
  void place(int side, const Entries& own, const Entries& other, const Scalar& others_fill) const {
    const Finder finder(other.columns, other.size(), own.columns);
    const Column places(places_[side]);
    auto* is_new = address_as<bool>(is_new_);
    const Bits own_in(own.values);
    const Bits own_out(values_[side]);
    const Bits other_in(other.values);
    const Bits other_out(values_[1 - side]);
    const Pattern fill = pattern_of(others_fill);
    for_each_index(own.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
      const std::int64_t before = finder.before(i);
      const bool is_shared = finder.is_at(before, i);
      const bool is_second = is_shared && side == 1;
      const std::int64_t at = i + before + is_second;
      places.set(i, at);
      is_new[at] = !is_second;
      own_in.copy(i, own_out, at);
      is_shared ? other_in.copy(before, other_out, at) : other_out.set(at, fill);
    });
  }

 private:
  Entries left_;
  Entries right_;
  const Layout& layout_;
  std::array<Array, 2> places_;
  Array is_new_;
  std::array<Array, 2> values_;
};

Array all_false(std::int64_t count) {
  const Array flags = allocate(Dtype::bool_, count);
  clear(flags);
  return flags;
}

/// The operand's axes along which it is not broadcast, in the order of its levels.
Axes varying_axes(const Tensor& operand) {
  Axes axes = layout_of(operand).in_level_order(all_axes(operand.ndim()));
  std::erase_if(axes, [&](int axis) { return operand.shape()[axis] == 1; });
  return axes;
}

Array look_up(const Entries& table, const Scalar& fill, std::span<const Array> probes,
              std::int64_t count) {
  const Finder finder(table.columns, table.size(), probes);
  const Array found = allocate(fill.dtype(), count);
  const Bits in(table.values);
  const Bits out(found);
  const Pattern absent = pattern_of(fill);
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    const std::int64_t place = finder.before(i);
    finder.is_at(place, i) ? in.copy(place, out, i) : out.set(i, absent);
  });
  return found;
}

}  // namespace

Matches list_matches(const Finder& finder, std::int64_t probe_count) {
  const Array firsts = allocate(Dtype::int64, probe_count);
  const Array starts = allocate(Dtype::int64, probe_count + 1);
  auto* first = address_as<std::int64_t>(firsts);
  auto* start = address_as<std::int64_t>(starts);
  clear(part_of(starts, 0, 1));
  for_each_index(probe_count, [=] FIBRIL_KERNEL(std::int64_t probe) {
    const Range found = finder.matches(probe);
    first[probe] = found.begin;
    start[probe + 1] = found.size();
  });
  running_sum(starts);
  const std::int64_t count = fetch_index(starts, probe_count);
  const Matches matches{expand_parents(starts, count), allocate(Dtype::int64, count)};
  const Column probes(matches.probes);
  auto* cells = address_as<std::int64_t>(matches.cells);
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    cells[i] = first[probes[i]] + (i - start[probes[i]]);
  });
  return matches;
}

Tensor cells_of_either(const Tensor& a, const Tensor& b, const Layout& layout) {
  const Call call(a, b);
  const Interleaving both(a, b, layout);
  const Entries cells{both.columns(), all_false(both.size())};
  return make_tensor(cells.at(list_unless_all(both.is_new())), layout.as_lists(), false);
}

Tensor merge(const BinaryDtypes& function, const Tensor& left, const Tensor& right,
             const Layout& target, const Scalar& fill) {
  const Call call(left, right);
  const Interleaving both(left, right, target);
  const Entries entries{both.columns(), evaluate(function, both.values(0), both.values(1))};
  const Array stays = evaluate({Binary::minimum, Dtype::bool_, Dtype::bool_}, both.is_new(),
                               flag_non_fills(entries.values, fill));
  return make_tensor(entries.at(list_unless_all(stays)), target, fill);
}

Tensor cells_of_both(const Tensor& a, const Tensor& b) {
  const Call call(a, b);
  Axes shared = varying_axes(b);
  std::erase_if(shared, [&](int axis) { return a.shape()[axis] == 1; });
  const Entries probes = entries_by_axis(a);
  const Entries table = sorted_on(b, shared).entries;
  const Matches matches = list_matches(
      {items_at(table.columns, shared), table.size(), items_at(probes.columns, shared)},
      probes.size());
  Entries cells{{}, all_false(matches.cells.size())};
  for (int axis = 0; axis < a.ndim(); ++axis) {
    cells.columns.push_back(a.shape()[axis] == 1 ? gather(table.columns[axis], matches.cells)
                                                 : gather(probes.columns[axis], matches.probes));
  }
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  return from_unsorted(cells, shape, {shape, Format()}, false);
}

Array values_at(const Tensor& operand, const std::vector<Array>& columns, std::int64_t count) {
  const Call call(operand, std::span(columns));
  const Axes axes = varying_axes(operand);
  const std::vector<Array> probes =
      items_at(std::vector(columns.end() - operand.ndim(), columns.end()), axes);
  if (layout_of(operand).is_dense() && operand.nnz() > 0) {
    const Shape strides = strides_of(items_at(operand.shape(), axes));
    return gather(operand.storage().values(), weighted_sum(probes, strides, count));
  }
  const Entries table = sorted_on(operand, axes).entries;
  return look_up({items_at(table.columns, axes), table.values}, operand.fill_value(), probes,
                 count);
}

}  // namespace fibril::cuda
