#include "cpu/layout/assemble/points.h"

#include "core/errors.h"
#include "core/listing.h"
#include "core/shape.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/outline.h"
#include "cpu/layout/entries/search.h"
#include "cpu/layout/entries/slots.h"
#include "cpu/layout/sort/runs.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

/// Points in order, and grouped by cell. The arrays of numbers are int64.
struct SortedPoints {
  std::vector<Array> cells;  ///< The coordinates of each group, by level.
  Array order;               ///< Each point's place in the input.
  Array starts;              ///< The start of each group, followed by the number of points.

  std::int64_t groups() const { return starts.size() - 1; }
};

SortedPoints sort_points(const std::vector<ArrayView>& coords, std::int64_t count,
                         const Shape& shape, const Axes& levels) {
  const Array numbers = iota(count);
  // The coordinates are copied, because the sort may read them twice and the caller's arrays may
  // change.
  const ArrayEntries points(
      items_at(collect_columns(ListedEntries(coords, numbers, shape, Dtype::int64)), levels),
      numbers);
  const int rank = points.column_count();
  const auto grouped = [&](const Entries& sorted) {
    const auto [starts, cells] = list_fibers(sorted, rank);
    // Without points there is no group, even at rank 0.
    return SortedPoints{cells, collect_values(sorted),
                        as_dtype(count > 0 ? starts : part_of(starts, 0, 1), Dtype::int64)};
  };
  if (rank == 0 || count == 0) return grouped(points);
  return grouped(SortedEntries::sort(points, {items_at(shape, levels), Format()}, {0, rank}));
}

/// One row for each group. `layout` has the points' axes as its first levels.
Array combine_rows(const SortedPoints& points, ArrayView values, std::int64_t width,
                   const Layout& layout, Dtype dtype, Duplicates rule) {
  const Array rows =
      values.stride() == 1 && values.dtype() == dtype ? borrow(values) : cast_array(values, dtype);
  const Buffer combined(dtype, points.groups() * width);
  const auto* starts = elements<std::int64_t>(points.starts);
  const auto refuse = [&](std::int64_t group, std::int64_t column) {
    Shape by_level = layout.level_sizes();
    for (auto level = std::ssize(by_level) - 1; level >= 0; --level) {
      const std::int64_t size = by_level[level];
      const bool is_listed = level < std::ssize(points.cells);
      by_level[level] = is_listed ? index_at(points.cells[level], group) : column % size;
      column /= size;
    }
    refuse_duplicates(rule, starts[group + 1] - starts[group], layout.cell_at(by_level), dtype);
  };
  const std::int64_t batch = ceil_div(tuning.tile, width);
  Parts(points.groups(), threads_for(values.size())).run([&](int, Range part) {
    std::vector<std::int64_t> sources;
    std::vector<std::int64_t> runs;
    for (std::int64_t first = part.begin; first < part.end; first += batch) {
      Interruption::poll();
      const std::int64_t last = std::min(first + batch, part.end);
      sources.resize((starts[last] - starts[first]) * width);
      runs.resize(((last - first) * width) + 1);
      const auto* order = elements<std::int64_t>(points.order);
      std::int64_t* run = runs.data();
      std::int64_t* source = sources.data();
      for (std::int64_t group = first; group < last; ++group) {
        const std::span members(order + starts[group], order + starts[group + 1]);
        for (std::int64_t column = 0; column < width; ++column) {
          for (const std::int64_t point : members) *source++ = (point * width) + column;
          *++run = source - sources.data();
        }
      }
      const Buffer gathered(dtype, std::ssize(sources));
      gather_far(rows.data(), sources.data(), gathered.at(0), gathered.width(), gathered.size());
      if (const auto bad =
              combine_runs(dtype, gathered.at(0), runs, rule, combined.at(first * width))) {
        refuse(first + (*bad / width), *bad % width);
      }
    }
  });
  return combined.array();
}

/// For each entry of `rows`, its position among the entries of `result`. Returns no array if no
/// entry moves.
Array places_in_result(const Tensor& rows, const Tensor& result) {
  const Layout& layout = layout_of(result);
  if (rows.nnz() == result.nnz() && !layout.is_structured() &&
      layout.orders_like(layout_of(rows))) {
    return {};
  }
  Array places = values_at(numbered(result), AxisEntries(rows));
  if (layout.is_structured() && count_equal(places, std::int64_t{-1}) > 0) {
    throw InvalidArgument("format '", result.format(), "' drops a value that equals the fill, ",
                          "which then has no place; ask for the inverse in another format");
  }
  return places;
}

void write_inverse(const SortedPoints& points, std::int64_t width, const Array& places,
                   std::int64_t* inverse) {
  Parts(points.groups(), threads_for(points.order.size() * width)).run([&](int, Range part) {
    const auto* starts = elements<std::int64_t>(points.starts);
    const auto* order = elements<std::int64_t>(points.order);
    const auto* moved = elements<std::int64_t>(places);
    for (std::int64_t group = part.begin; group < part.end; ++group) {
      for (std::int64_t p = starts[group]; p < starts[group + 1]; ++p) {
        for (std::int64_t column = 0, own = group * width; column < width; ++column, ++own) {
          inverse[(order[p] * width) + column] = moved == nullptr ? own : moved[own];
        }
      }
    }
  });
}

}  // namespace

Tensor build_points(const std::vector<ArrayView>& coords, ArrayView values, const Layout& target,
                    const Scalar& fill, Duplicates rule, std::int64_t* inverse) {
  const int rank = static_cast<int>(coords.size());
  const Shape leading(target.shape().begin(), target.shape().begin() + rank);
  const std::int64_t width = merged_extent(std::span(target.shape()).subspan(rank));
  const Axes levels = target.in_level_order(all_axes(rank));
  const std::int64_t count =
      rank > 0 ? coords[0].size() : values.size() / std::max<std::int64_t>(width, 1);
  const SortedPoints points = sort_points(coords, count, leading, levels);
  if (values.size() == 0) return empty_tensor(target, fill);

  const Layout own(target.shape(), listed_format(joined(levels, other_axes(levels, target.rank())),
                                                 0, target.rank() - rank));
  Arrays arrays{std::vector<LevelArrays>(own.rank()),
                combine_rows(points, values, width, own, fill.dtype(), rule)};
  for (int level = 0; level < rank; ++level) {
    arrays.levels[level].coordinates = as_dtype(points.cells[level], own.coordinate_dtype(level));
  }
  if (rank > 0) {
    const std::array<std::int64_t, 2> ends{0, points.groups()};
    arrays.levels[0].positions = cast_array(ends, index_dtype(points.groups()));
  }
  const Tensor rows = make_tensor(own, std::move(arrays), fill);
  Tensor result = change_layout(rows, plan_layout(own, target), target);
  if (inverse != nullptr) write_inverse(points, width, places_in_result(rows, result), inverse);
  return result;
}

}  // namespace fibril::cpu
