#include "plan/remap.h"

#include <algorithm>
#include <span>

#include "core/natural.h"
#include "plan/arithmetic.h"

namespace fibril {
namespace {

/// The axes longer than 1, slowest first.
Axes varying_axes(const Shape& shape, Order order) {
  Axes axes;
  axes.reserve(shape.size());
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  if (order == Order::column_major) std::ranges::reverse(axes);
  return axes;
}

class RemapPlanner {
 public:
  RemapPlanner(const Layout& source, const Layout& target) : source_(source), target_(target) {
    remap_.source_columns = source.level_count();
    remap_.extents.reserve(2 * (source.levels().size() + target.levels().size()));
    remap_.extents = source.level_sizes();
    remap_.results.resize(target.level_count(), unset);
  }

  Remap plan(Order order) && {
    if (std::ranges::count(source_.shape(), 0) == 0) {
      convert_groups(varying_axes(source_.shape(), order), varying_axes(target_.shape(), order));
    }
    for (int level = 0; level < target_.level_count(); ++level) {
      if (remap_.results[level] != unset) continue;
      remap_.results[level] = add_column(1);
      add_step({}, {remap_.results[level]}, 1);
    }
    return std::move(remap_);
  }

 private:
  static constexpr int unset = -1;

  void convert_groups(std::span<const int> from, std::span<const int> to) {
    while (!from.empty()) {
      std::size_t taken = 1;
      std::size_t given = 1;
      Natural from_cells = source_.shape()[from[0]];
      Natural to_cells = target_.shape()[to[0]];
      while (from_cells != to_cells) {
        if (from_cells < to_cells) {
          from_cells *= source_.shape()[from[taken++]];
        } else {
          to_cells *= target_.shape()[to[given++]];
        }
      }
      if (taken == 1 && given == 1) {
        pass_axis(from[0], to[0]);
      } else {
        regroup_axes(from.first(taken), to.first(given), from_cells);
      }
      from = from.subspan(taken);
      to = to.subspan(given);
    }
  }

  void pass_axis(int from, int to) {
    const int from_inner = source_.level_of(from, AxisPart::mod);
    const int to_inner = target_.level_of(to, AxisPart::mod);
    if (from_inner >= 0 && to_inner >= 0 &&
        source_.levels()[from_inner].block == target_.levels()[to_inner].block) {
      remap_.results[to_inner] = from_inner;
      remap_.results[target_.level_of(to, AxisPart::floordiv)] =
          source_.level_of(from, AxisPart::floordiv);
    } else {
      write_axis(to, read_axis(from));
    }
  }

  void regroup_axes(std::span<const int> from, std::span<const int> to, const Natural& cells) {
    std::vector<int> inputs(from.size());
    std::vector<int> outputs(to.size());
    for (std::size_t i = 0; i < from.size(); ++i) inputs[i] = read_axis(from[i]);
    const int first_output = static_cast<int>(remap_.extents.size());
    for (std::size_t i = 0; i < to.size(); ++i) outputs[i] = add_column(target_.shape()[to[i]]);
    add_step(std::move(inputs), std::move(outputs), cells);
    for (int column = first_output; const int axis : to) write_axis(axis, column++);
  }

  /// The column that holds a source axis, joined from its two levels if it is blocked.
  int read_axis(int axis) {
    const int whole = source_.level_of(axis, AxisPart::whole);
    if (whole >= 0) return whole;
    const std::int64_t extent = source_.shape()[axis];
    const int joined = add_column(extent);
    add_step({source_.level_of(axis, AxisPart::floordiv), source_.level_of(axis, AxisPart::mod)},
             {joined}, extent);
    return joined;
  }

  /// Makes a column the target's axis, split over two levels if that is blocked.
  void write_axis(int axis, int column) {
    if (const int whole = target_.level_of(axis, AxisPart::whole); whole >= 0) {
      remap_.results[whole] = column;
      return;
    }
    std::vector<int> outputs;
    for (const AxisPart part : {AxisPart::floordiv, AxisPart::mod}) {
      const int level = target_.level_of(axis, part);
      outputs.push_back(remap_.results[level] = add_column(target_.level_sizes()[level]));
    }
    add_step({column}, std::move(outputs), target_.shape()[axis]);
  }

  int add_column(std::int64_t extent) {
    remap_.extents.push_back(extent);
    return static_cast<int>(remap_.extents.size()) - 1;
  }

  void add_step(std::vector<int> inputs, std::vector<int> outputs, const Natural& cells) {
    const Arithmetic arithmetic = arithmetic_for(cells, outputs.size() > 1);
    remap_.steps.push_back({std::move(inputs), std::move(outputs), arithmetic});
  }

  const Layout& source_;
  const Layout& target_;
  Remap remap_;
};

}  // namespace

Remap plan_remap(const Layout& source, const Layout& target, Order order) {
  return RemapPlanner(source, target).plan(order);
}

}  // namespace fibril
