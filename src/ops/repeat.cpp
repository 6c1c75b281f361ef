// Repeating entries. Each entry is sent to its new cells, so that no list as long as an axis is
// made.
#include <fibril/elementwise.h>
#include <fibril/layout.h>
#include <fibril/moves.h>
#include <fibril/reduce.h>

#include <numeric>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/cellwise.h"
#include "ops/fill.h"
#include "ops/move.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

/// All sliding windows of `width` cells along `axis`. A new last axis runs within each window.
Tensor windows_along(const Tensor& tensor, int axis, std::int64_t width) {
  const std::int64_t extent = tensor.shape()[axis];
  if (width < 0 || width > extent)
    throw InvalidArgument(extent, " cells have no window of ", width);
  const std::int64_t count = as_extent(Natural(extent - width) += 1);
  const auto windows_with = [=](std::int64_t old) {
    return Range{std::max<std::int64_t>(old - width + 1, 0), std::min(old + 1, count)};
  };
  std::vector<Array> columns = tensor.coords();
  const auto [sources, windows] =
      backend::copies_of(columns[axis], windows_with, bytes_to_move(tensor) + 16);
  columns = backend::pick(std::move(columns), sources);
  columns.push_back(compute(Binary::subtract, std::exchange(columns[axis], windows), windows));
  const Layout target(joined(with_extent(tensor.shape(), axis, count), {width}), Format());
  return backend::from_columns(std::move(columns), backend::pick(tensor.data(), sources), target,
                               tensor.fill_value());
}

}  // namespace

Tensor broadcast_to(const Tensor& tensor, const Shape& shape) {
  return as_operation("broadcast_to", [&] {
    const Layout target(shape, Format());
    if (broadcast_shapes(tensor.shape(), shape) != shape) {
      throw InvalidArgument("shape ", tensor.shape(), " does not broadcast to ", shape);
    }
    Tensor source = relayout(tensor, {with_rank(tensor.shape(), target.rank()), Format()});
    return source.shape() == shape ? source : backend::broadcast(source, shape);
  });
}

std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors) {
  return as_operation("broadcast_arrays", [&] {
    Shape shape;
    for (const Tensor& tensor : tensors) shape = broadcast_shapes(shape, tensor.shape());
    std::vector<Tensor> results;
    for (const Tensor& tensor : tensors) results.push_back(broadcast_to(tensor, shape));
    return results;
  });
}

Tensor repeat(const Tensor& tensor, std::int64_t count, int axis) {
  return repeat(tensor, full({}, count), axis);
}

Tensor repeat(const Tensor& tensor, const Tensor& counts, int axis) {
  return as_operation("repeat", [&] {
    axis = normalize_axis(axis, tensor.ndim());
    const std::int64_t extent = tensor.shape()[axis];
    const std::optional<std::int64_t> given = cell_count(counts.shape());
    if (given != 0 && is_inexact(counts.dtype())) {
      throw WrongType("the counts must be integers, not ", counts.dtype());
    }
    const Tensor whole = without_idle_fill(asformat(astype(counts, Dtype::int64), Format()));
    if (counts.ndim() > 1 || (given != 1 && given != extent) ||
        (extent > 0 && min(whole).item<std::int64_t>() < 0)) {
      throw InvalidArgument("give one count or ", extent, " of them, and none that is negative");
    }

    // Slices that `listed` does not store repeat `usual` times. `surplus` is the running sum of the
    // stored counts minus `usual`.
    const Tensor listed = given == 1 ? full({extent}, whole.item<std::int64_t>()) : whole;
    const auto usual = listed.fill_value().as<std::int64_t>();
    const auto slices = backend::as_dtype(listed.coords()[0], Dtype::int64).as<std::int64_t>();
    std::vector<Int128> surplus{0};
    for (const std::int64_t count : listed.data().as<std::int64_t>())
      surplus.push_back(surplus.back() + count - usual);
    const auto first_copy = [&, are_all_listed = listed.nnz() == extent](std::int64_t slice) {
      const auto before =
          are_all_listed ? slice : std::ranges::lower_bound(slices, slice) - slices.begin();
      return (Int128{slice} * usual) + surplus[before];
    };
    if (first_copy(extent) > std::numeric_limits<std::int64_t>::max()) {
      throw InvalidArgument("the result's axis would be past the limit of 2^63 - 1 cells");
    }
    const auto start = [&](std::int64_t slice) {
      return static_cast<std::int64_t>(first_copy(slice));
    };
    return send_slices(tensor, axis, start(extent),
                       [&](std::int64_t old) { return Range{start(old), start(old + 1)}; });
  });
}

Tensor tile(const Tensor& tensor, const std::vector<std::int64_t>& counts) {
  return as_operation("tile", [&] {
    const int rank = std::max(tensor.ndim(), static_cast<int>(counts.size()));
    const Shape repeats = with_rank(counts, rank);
    Tensor result = asformat(with_rank(tensor, rank), Format());
    for (int axis = 0; axis < rank; ++axis) {
      if (repeats[axis] == 1) continue;
      const Tensor layer = expand_dims(result, axis);
      const Tensor layers = broadcast_to(layer, with_extent(layer.shape(), axis, repeats[axis]));
      const std::int64_t extent = merged_extent(std::span(layers.shape()).subspan(axis, 2));
      result = reshape(layers, with_extent(result.shape(), axis, extent));
    }
    return result;
  });
}

Tensor sliding_window_view(const Tensor& tensor, const Shape& widths,
                           const std::optional<Axes>& axes) {
  return as_operation("sliding_window_view", [&] {
    const Axes along = axes.value_or(all_axes(tensor.ndim()));
    if (along.size() != widths.size())
      throw InvalidArgument("axes ", along, " need one width each, not ", widths);
    Tensor result = asformat(tensor, Format());
    for (std::size_t k = 0; k < along.size(); ++k) {
      result = windows_along(result, normalize_axis(along[k], tensor.ndim()), widths[k]);
    }
    return result;
  });
}

}  // namespace fibril
