#include "ops/apply.h"

#include <fibril/join.h>
#include <fibril/layout.h>

#include <cstring>

#include "core/errors.h"
#include "core/shape.h"
#include "cpu/axis_entries.h"
#include "cpu/lists.h"
#include "cpu/pipeline.h"
#include "cpu/search.h"
#include "cpu/values.h"
#include "ops/lookup.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

using cpu::MergedEntries;
using cpu::StoredEntries;

Array fill_array(const Tensor& tensor) {
  return cpu::filled_buffer(tensor.fill_value(), 1).array();
}

Scalar first_of(const Array& values) { return {values.dtype(), values.data()}; }

/// Whether the two hold the very same level arrays, as a tensor and a function of it often do.
bool shares_structure(const Tensor& a, const Tensor& b) {
  const auto same = [](const LevelArrays& x, const LevelArrays& y) {
    return x.coordinates.data() == y.coordinates.data() &&
           x.positions.data() == y.positions.data() &&
           x.coordinates.size() == y.coordinates.size() &&
           x.coordinates.dtype() == y.coordinates.dtype();
  };
  return a.shape() == b.shape() && a.nnz() == b.nnz() && a.format() == b.format() &&
         std::ranges::equal(levels_of(a), levels_of(b), same);
}

/// A tensor whose entries only mark cells.
Tensor marks(std::vector<Array> columns, std::int64_t count, const Layout& lists) {
  const cpu::ArrayEntries cells(std::move(columns), Buffer::zeroed(Dtype::bool_, count).array());
  return cpu::build(cells, lists, lists, false, Duplicates::first);
}

/// The cells that either stores. Both must be in the layout's order.
Tensor cells_of_either(const Tensor& a, const Tensor& b, const Layout& layout) {
  if (b.nnz() == 0 || shares_structure(a, b)) return a;
  const auto left = StoredEntries::of(a);
  const auto right = StoredEntries::of(b);
  const MergedEntries merged({left, a.fill_value()}, {right, b.fill_value()}, layout.level_sizes(),
                             Dtype::bool_);
  return marks(cpu::collect_columns(merged), merged.size(), layout.as_lists());
}

/// The cells that both store once they are broadcast together, which is a join on their shared
/// axes.
Tensor cells_of_both(const Tensor& a, const Tensor& b) {
  Axes shared;
  for (int axis = 0; axis < a.ndim(); ++axis) {
    if (a.shape()[axis] != 1 && b.shape()[axis] != 1) shared.push_back(axis);
  }
  const Lookup lookup(b, shared, a.nnz());
  const auto [from_a, from_b] =
      cpu::list_matches(cpu::Fibers(lookup.table, cpu::AxisEntries(a, lookup.keys)));
  std::vector<Array> columns = a.coords();
  const std::vector<Array> b_columns = lookup.table.coords();
  for (int axis = 0; axis < a.ndim(); ++axis) {
    columns[axis] = a.shape()[axis] == 1 ? cpu::pick(b_columns[axis], from_b)
                                         : cpu::pick(columns[axis], from_a);
  }
  return marks(columns, from_a.size(), {broadcast_shapes(a.shape(), b.shape()), Format()});
}

/// What the operand holds at each of the cells, to which it is broadcast.
Array look_up(const Tensor& operand, const Tensor& cells) {
  const bool is_small = Natural::product(operand.shape()) <= Natural(cells.nnz());
  const Tensor table =
      is_small && !layout_of(operand).is_dense() ? asformat(operand, "dense") : operand;
  return cpu::values_at(table, cpu::AxisEntries(cells));
}

/// The same for an operand whose entries are among the cells, and in their order.
Array line_up(const Tensor& operand, const Tensor& cells) {
  if (operand.nnz() == cells.nnz()) return operand.data();
  const auto all = StoredEntries::of(cells);
  const auto own = StoredEntries::of(operand);
  const auto right_values = [width = itemsize(operand.dtype())](const void*, const void* right,
                                                                void* results, std::int64_t count) {
    std::memcpy(results, right, count * width);
  };
  return cpu::collect_values(MergedEntries({all, cells.fill_value()}, {own, operand.fill_value()},
                                           layout_of(cells).level_sizes(), operand.dtype(),
                                           right_values));
}

class Application {
 public:
  Application(const ArrayFunction& function, const std::vector<Tensor>& sparse,
              const std::optional<DenseOperands>& dense)
      : function_(function),
        sparse_(sparse),
        dense_(dense),
        target_(kept_layout(sparse, result_shape())),
        fill_(dense ? dense->background.fill_value() : first_of(function(fills()))) {}

  Tensor run() && {
    if (Natural::product(target_.shape()) == Natural(0)) return empty();
    std::vector<int> broadcast;
    for (int k = 0; k < std::ssize(sparse_); ++k) {
      if (sparse_[k].nnz() == 0) continue;
      if (is_whole(sparse_[k])) {
        include(sparse_[k] = in_order_of(sparse_[k], target_));
      } else {
        broadcast.push_back(k);
      }
    }
    include_joins(broadcast, {}, std::nullopt);
    if (dense_) include_broadcast(dense_->background);
    if (!cells_) return empty();

    std::vector<Array> values = fills();
    for (std::size_t k = 0; k < sparse_.size(); ++k) {
      if (sparse_[k].nnz() == 0) continue;
      values[k] =
          is_whole(sparse_[k]) ? line_up(sparse_[k], *cells_) : look_up(sparse_[k], *cells_);
    }
    return relayout_pruned(evaluate(*cells_, std::move(values)), target_);
  }

 private:
  Shape result_shape() const {
    Shape shape = dense_ ? dense_->background.shape() : Shape();
    for (const Tensor& operand : sparse_) shape = broadcast_shapes(shape, operand.shape());
    return shape;
  }

  bool is_whole(const Tensor& operand) const {
    return with_rank(operand.shape(), target_.rank()) == target_.shape();
  }

  Tensor empty() const { return full(target_.shape(), fill_, {.format = target_.format()}); }

  std::vector<Array> fills() const {
    std::vector<Array> arrays(sparse_.size());
    std::ranges::transform(sparse_, arrays.begin(), fill_array);
    return arrays;
  }

  Tensor evaluate(const Tensor& cells, std::vector<Array> values) const {
    if (dense_) {
      for (const Tensor& operand : dense_->tensors) values.push_back(look_up(operand, cells));
    }
    const Array results = function_(values);
    if (results.size() != cells.nnz() || results.dtype() != fill_.dtype()) {
      throw InvalidArgument("the function must give one ", fill_.dtype(), " for each cell");
    }
    return with_entry_values(cells, results, fill_);
  }

  void include(const Tensor& more) {
    cells_ = cells_ ? cells_of_either(*cells_, more, target_) : more;
  }

  void include_broadcast(const Tensor& more) {
    if (more.nnz() > 0) include(in_order_of(broadcast_to(more, target_.shape()), target_));
  }

  /// Outside the whole operands' entries, a cell is stored by some set of the broadcast operands
  /// and by no others. Each set is tried on its own small shape, and only what then differs from
  /// the fill is broadcast. So a product with a broadcast operand never expands it.
  void include_joins(std::span<const int> untried, const std::vector<int>& members,
                     const std::optional<Tensor>& join) {
    for (std::size_t next = 0; next < untried.size(); ++next) {
      const Tensor& operand = sparse_[untried[next]];
      const Tensor ranked = reshape(operand, with_rank(operand.shape(), target_.rank()));
      const Tensor stored = join ? cells_of_both(*join, ranked) : ranked;
      if (stored.nnz() == 0) continue;
      const std::vector<int> set = joined(members, {untried[next]});
      const Shape& dense_shape = dense_ ? dense_->background.shape() : stored.shape();
      const Tensor cells = broadcast_to(stored, broadcast_shapes(stored.shape(), dense_shape));
      std::vector<Array> values = fills();
      for (const int k : set) values[k] = look_up(sparse_[k], cells);
      include_broadcast(prune(evaluate(cells, std::move(values))));
      include_joins(untried.subspan(next + 1), set, stored);
    }
  }

  const ArrayFunction& function_;
  std::vector<Tensor> sparse_;
  const std::optional<DenseOperands>& dense_;
  Layout target_;
  Scalar fill_;
  std::optional<Tensor> cells_;  // All where the result may differ from the fill, in its order.
};

}  // namespace

Tensor apply_function(const ArrayFunction& function, const std::vector<Tensor>& sparse,
                      const std::optional<DenseOperands>& dense) {
  return Application(function, sparse, dense).run();
}

Tensor apply_function(cpu::Binary function, const Tensor& a, const Tensor& b) {
  const cpu::BinaryKernel kernel(function, a.dtype(), b.dtype());
  if (a.shape() != b.shape() || shares_structure(a, b)) {
    return apply_function([&](const auto& values) { return kernel(values[0], values[1]); }, {a, b});
  }
  const Layout target = kept_layout(std::array{a, b}, a.shape());
  const Tensor left = astype(in_order_of(a, target), kernel.left);
  const Tensor right = astype(in_order_of(b, target), kernel.right);
  const Scalar fill = first_of(kernel(fill_array(left), fill_array(right)));
  const auto left_entries = StoredEntries::of(left);
  const auto right_entries = StoredEntries::of(right);
  // Where one side's entries alone give nothing, as in most products, only the overlap is visited.
  const bool keeps_left = !kernel.always_gives(fill, left.storage().values(), fill_array(right));
  const bool keeps_right = !kernel.always_gives(fill, fill_array(left), right.storage().values());
  cpu::FillWatch watch(fill);
  const auto watched = [&](const void* x, const void* y, void* results, std::int64_t count) {
    kernel.loop(x, y, results, count);
    watch.look_at(results, count);
  };
  const MergedEntries merged({left_entries, left.fill_value(), keeps_left},
                             {right_entries, right.fill_value(), keeps_right}, target.level_sizes(),
                             kernel.result, watched);
  // Trees are assembled in two passes, and it is cheaper to list the entries than to merge twice.
  const bool is_tree = std::ranges::count(target.levels(), LevelKind::compressed, &Level::kind) > 1;
  const Tensor result =
      cpu::build_sorted(merged, target, is_tree ? target.as_lists() : target, fill);
  return relayout_pruned_if(watch.has_seen_fill(), result, target);
}

Tensor overlay(const Tensor& base, const Tensor& top) {
  const Layout lists = layout_of(base).as_lists();
  const Tensor ordered = in_order_of(top, lists);
  const auto below = StoredEntries::of(base);
  const auto above = StoredEntries::of(ordered);
  const Scalar& fill = base.fill_value();
  return cpu::build_sorted(
      MergedEntries({below, fill}, {above, fill}, lists.level_sizes(), base.dtype()), lists, lists,
      fill);
}

}  // namespace fibril
