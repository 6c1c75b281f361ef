#include "cpu/kernels/select.h"

#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/blocks.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/gather.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

using fibers::Fibers;

/// Builds a tensor in `target` from fibers that have the shape and order of `rows`. The target must
/// have as many cells as `rows`.
Tensor tensor_in(Layout target, const Fibers& found, const Layout& rows, const Scalar& fill) {
  const bool is_vector = target.rank() == 1 && found.count() == 1;
  if ((is_vector && !target.is_blocked()) ||
      (target.shape() == rows.shape() && target.orders_like(rows))) {
    return fibers::tensor_of(found, std::move(target), fill);
  }
  return change_layout(fibers::tensor_of(found, with_fiber_starts(rows), fill), std::move(target),
                       Order::row_major, false);
}

/// Selects from a tensor's fibers. Each axis of the region must be indexed on its own, or else all
/// axes by one list of cells.
class FiberSelection {
 public:
  FiberSelection(const Tensor& tensor, const Region& region)
      : tensor_(tensor), layout_(layout_of(tensor)), region_(region) {}

  std::optional<Tensor> read(const Layout& target) const {
    if (region_.picks.size() == 1 && std::ssize(region_.picks[0].arrays) == layout_.rank()) {
      return read_cells(region_.picks[0], target);
    }
    const auto is_one_axis = [](const Picks& picks) { return picks.arrays.size() == 1; };
    if (!std::ranges::all_of(region_.picks, is_one_axis)) return std::nullopt;
    const Layout result(region_.shape(), tensor_.format());
    const std::optional<std::int64_t> count = fiber_count(result);
    if (!count) return std::nullopt;
    const int inner = axis_of(layout_.rank() - 1);
    if (!is_worth_finding_starts(*count) ||
        (!is_run(inner) && result.shape()[inner] > fibers::largest_index32) ||
        !(stores_fiber_starts(layout_) || is_worth_a_table(*count, tensor_.nnz())) ||
        // A slice with a step is expanded into a list, which may be far longer than the entries
        // that it finds.
        (!is_run(inner) && picks_on(inner) == nullptr &&
         !is_worth_a_table(result.shape()[inner],
                           static_cast<std::int64_t>(Int128{tensor_.nnz()} *
                                                     std::min(*count, fibers()) / fibers())))) {
      return std::nullopt;
    }

    const Fibers source = fibers::fibers_of(tensor_);
    const Range window = is_run(inner) ? region_.windows[inner].hull() : Range{0, source.extent};
    const std::optional<Range> run = run_of_fibers();
    Fibers found = run ? fibers::gather(source, *run, window)
                       : fibers::gather(source, chosen_fibers(), window);
    if (!is_run(inner)) found = fibers::pick_inner(found, coordinates_on(inner));
    return tensor_in(target, found, result, tensor_.fill_value());
  }

 private:
  int axis_of(int level) const { return layout_.levels()[level].axis; }
  std::int64_t fibers() const { return *fiber_count(layout_); }

  /// Finding the fibers' starts reads every entry, which a small selection must avoid.
  bool is_worth_finding_starts(std::int64_t fibers_read) const {
    return fibers::has_table_at_hand(tensor_) || is_worth_a_table(tensor_.nnz() / 8, 0) ||
           fibers_read >= fibers() / 16;
  }

  const Picks* picks_on(int axis) const {
    const auto found = std::ranges::find(region_.picks, Axes{axis}, &Picks::axes);
    return found == region_.picks.end() ? nullptr : &*found;
  }

  bool is_run(int axis) const {
    return region_.windows[axis].step == 1 && !region_.runs_backwards(axis) &&
           picks_on(axis) == nullptr;
  }

  Array coordinates_on(int axis) const {
    if (const Picks* picks = picks_on(axis)) return picks->arrays[0];
    const Affine outward = region_.outward(axis);
    return cpu::progression(outward.offset, outward.scale, region_.windows[axis].count);
  }

  /// The chosen fibers as a range, or nullopt if they are not consecutive.
  std::optional<Range> run_of_fibers() const {
    Range run{0, 1};
    for (int level = 0; level + 1 < layout_.rank(); ++level) {
      const std::int64_t size = layout_.level_sizes()[level];
      const Range own = region_.windows[axis_of(level)].hull();
      if (!is_run(axis_of(level)) || (run.size() > 1 && own.size() < size)) return std::nullopt;
      run = {(run.begin * size) + own.begin, ((run.end - 1) * size) + own.end};
    }
    return run;
  }

  Array chosen_fibers() const {
    Array chosen = coordinates_on(axis_of(0));
    for (int level = 1; level + 1 < layout_.rank(); ++level) {
      chosen =
          cpu::ravel_grid(chosen, coordinates_on(axis_of(level)), layout_.level_sizes()[level]);
    }
    return chosen;
  }

  std::optional<Tensor> read_cells(const Picks& cells, const Layout& target) const {
    if (!is_worth_finding_starts(cells.count)) {
      return std::nullopt;
    }
    std::vector<Array> outer =
        items_at(cells.arrays, places_of(layout_.in_level_order(cells.axes), cells.axes));
    const Array inner = outer.back();
    outer.pop_back();
    Array chosen = outer.empty() ? Buffer::zeroed(Dtype::int64, cells.count).array() : outer[0];
    if (outer.size() > 1) {
      chosen = cpu::ravel(outer, {layout_.level_sizes().begin(), layout_.level_sizes().end() - 1});
    }
    return tensor_in(target, fibers::find(fibers::fibers_of(tensor_), chosen, inner),
                     {{cells.count}, Format()}, tensor_.fill_value());
  }

  const Tensor& tensor_;
  const Layout& layout_;
  const Region& region_;
};

/// Gathers the fibers of blocks that hold a few picks. Rewrites `picks` and `region` to index the
/// gathered tensor.
std::optional<Tensor> blocks_of_picks(const Tensor& tensor, Region& region, Picks& picks) {
  const Level& top = layout_of(tensor).levels()[0];
  const Buffer chosen(Dtype::int64, picks.count);
  const Buffer within(Dtype::int64, picks.count);
  for (std::int64_t k = 0; const std::int64_t pick : picks.arrays[0].as<std::int64_t>()) {
    chosen.data<std::int64_t>()[k] = pick / top.block;
    within.data<std::int64_t>()[k] = (k * top.block) + (pick % top.block);
    ++k;
  }
  const auto held = fibers::gather(fibers::blocks_of(tensor), chosen.array());
  if (!held) return std::nullopt;
  picks.arrays = {within.array()};
  region.windows[top.axis].count = region.source_shape[top.axis] = picks.count * top.block;
  return fibers::tensor_of(*held, {region.source_shape, tensor.format()}, tensor.fill_value());
}

/// Cuts out the blocks that the region touches. Unless the region is exactly those blocks, it is
/// then selected from their cells.
std::optional<Tensor> select_blocks(const Tensor& tensor, Region region, const Layout& target) {
  const Layout& layout = layout_of(tensor);
  for (Picks& picks : region.picks) {
    const Level& top = layout.levels()[0];
    const bool are_few_fibers = picks.axes == Axes{top.axis} && picks.count > 0 && !picks.mask &&
                                2 * picks.count * top.block < tensor.shape()[top.axis];
    if (!are_few_fibers) continue;
    const std::optional<Tensor> held = blocks_of_picks(tensor, region, picks);
    return held ? std::optional(select(*held, region, target)) : std::nullopt;
  }
  std::array<Range, 2> blocks;
  bool is_whole_blocks = region.picks.empty() && region.backwards == 0;
  for (const int level : {0, 1}) {
    const auto [axis, side] = std::pair(layout.levels()[level].axis, layout.levels()[level].block);
    Window& window = region.windows[axis];
    blocks[level] = {window.first / side, ceil_div(window.hull().end, side)};
    window.first -= blocks[level].begin * side;
    region.source_shape[axis] = blocks[level].size() * side;
    is_whole_blocks &= window.count == region.source_shape[axis];
  }
  // A few picks are better served by searches.
  const auto is_few = [&](const Picks& picks) {
    return 16 * picks.count < tensor.shape()[picks.axes[0]];
  };
  if (std::ranges::any_of(region.picks, is_few)) return std::nullopt;
  const Layout cut(region.source_shape, tensor.format());
  const Tensor touched = fibers::tensor_of(
      fibers::gather(fibers::blocks_of(tensor), blocks[0], blocks[1]), cut, tensor.fill_value());
  if (is_whole_blocks) return change_layout(touched, target, Order::row_major, false);
  const Layout plain = without_blocks(cut);
  if (!is_worth_a_table(*fiber_count(plain), touched.nnz() + blocks[0].size())) return std::nullopt;
  return select(change_layout(touched, plain, Order::row_major, false), region, target);
}

/// The entries of a band, found by the layout pipeline.
Tensor filter_band(const Tensor& tensor, int rows, int columns, std::int64_t least,
                   std::int64_t most) {
  if (is_on_gpu(tensor)) return cuda::band(tensor, rows, columns, least, most);
  const Layout target(tensor.shape(), Format());
  const Tensor source = layout_of(tensor).is_blocked()
                            ? change_layout(tensor, target, Order::row_major, false)
                            : tensor;
  const Layout& layout = layout_of(source);
  const cpu::Band band{layout.level_of(rows, AxisPart::whole),
                       layout.level_of(columns, AxisPart::whole), least, most};
  return cpu::change_layout(source, plan_layout(layout, target), target, {.band = band});
}

Tensor filter_diagonal(const Tensor& tensor, int near, int far, std::int64_t offset,
                       const Layout& target) {
  const Tensor found = filter_band(tensor, near, far, offset, offset);
  const Axes axes = joined(other_axes({near, far}, tensor.ndim()), {near});
  return from_columns(items_at(found.coords(), axes), found.data(), target, tensor.fill_value());
}

}  // namespace

Tensor select(const Tensor& tensor, const Region& region, Layout target) {
  if (is_on_gpu(tensor)) return cuda::select(tensor, region, target);
  for (const Picks& picks : region.picks) {
    require_same_device(picks.mask ? picks.mask->device() : picks.arrays[0].device(), Device::cpu);
  }
  if (fibers::has_table(tensor)) {
    if (auto found = FiberSelection(tensor, region).read(target)) return *std::move(found);
  }
  if (fibers::has_blocks(tensor)) {
    if (auto found = select_blocks(tensor, region, target)) return *std::move(found);
  }
  trace("search");
  return cpu::read_region(tensor, region, std::move(target));
}

Tensor band(const Tensor& tensor, std::int64_t least, std::int64_t most, const Layout& target) {
  const int rows = tensor.ndim() - 2;
  if (tensor.ndim() != 2 || is_on_gpu(tensor) || !fibers::has_table(tensor)) {
    return change_layout(filter_band(tensor, rows, rows + 1, least, most), target, Order::row_major,
                         false);
  }
  const Layout& layout = layout_of(tensor);
  // Unlike the minimum of int64, this bound can be negated.
  constexpr std::int64_t lowest = -std::numeric_limits<std::int64_t>::max();
  const auto [low, high] = std::pair(std::max(least, lowest), std::max(most, lowest));
  const Fibers source = fibers::fibers_of(tensor);
  const Fibers found = layout.levels()[0].axis == rows ? fibers::band(source, low, high)
                                                       : fibers::band(source, -high, -low);
  return tensor_in(target, found, layout, tensor.fill_value());
}

Tensor diagonal(const Tensor& tensor, int near, int far, std::int64_t offset, Layout target) {
  if (is_on_gpu(tensor)) return filter_diagonal(tensor, near, far, offset, target);
  if (tensor.ndim() == 2 && is_lists(layout_of(tensor)) &&
      has_narrow_table(layout_of(tensor), tensor.nnz()) && target.shape()[0] > 0) {
    const auto coordinates = [&](int axis) {
      return cpu::as_dtype(
          levels_of(tensor)[layout_of(tensor).level_of(axis, AxisPart::whole)].coordinates,
          Dtype::int32);
    };
    const Fibers line = fibers::single_fiber(coordinates(near), tensor.data(), target.shape()[0]);
    return fibers::tensor_of(fibers::keep_at_offset(line, coordinates(far), offset),
                             std::move(target), tensor.fill_value());
  }
  const bool has_blocks =
      fibers::has_blocks(tensor) && is_worth_a_table(target.shape()[0], tensor.nnz());
  if (tensor.ndim() == 2 && target.shape()[0] > 0 && (has_blocks || fibers::has_table(tensor))) {
    const bool fibers_are_near = layout_of(tensor).levels()[0].axis == near;
    const auto find_in = [&](const auto& source) {
      return fibers::find_diagonal(source, fibers_are_near ? 0 : offset,
                                   fibers_are_near ? offset : 0, target.shape()[0]);
    };
    const Fibers found =
        has_blocks ? find_in(fibers::blocks_of(tensor)) : find_in(fibers::fibers_of(tensor));
    return fibers::tensor_of(found, std::move(target), tensor.fill_value());
  }
  return filter_diagonal(tensor, near, far, offset, target);
}

}  // namespace fibril::backend
