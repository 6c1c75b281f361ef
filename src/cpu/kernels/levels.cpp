// Turning fibers into the levels of a format. Trees such as CSF and lists such as COO are made
// here, and share the fibers' arrays. The layout pipeline makes any other format from lists.
#include "core/shape.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// Repeats each fiber's coordinate once for each of its entries. Without `coordinates`, the fiber's
/// number is repeated.
Array repeat_over_fibers(const Array& starts, const Array& coordinates, Dtype dtype) {
  const Buffer repeated(dtype, Indices(starts)[starts.size() - 1]);
  MutableIndices(repeated).visit([&]<class Index>(Index* to) {
    const auto repeat = [&](auto coordinate_of) {
      for_pieces(starts, [=](std::int64_t fiber, Range entries, std::int64_t limit) {
        fill_run(static_cast<Index>(coordinate_of(fiber)), to, entries, limit);
      });
    };
    if (!coordinates) return repeat(std::identity{});
    const Array own = cpu::as_dtype(coordinates, dtype);
    repeat([from = elements<Index>(own)](std::int64_t fiber) { return from[fiber]; });
  });
  return repeated.array();
}

/// The numbers below `period`, again and again, to a total of `count`, which is a multiple of it.
Array cycle(std::int64_t period, std::int64_t count) {
  const Buffer numbers(index_dtype(period), count);
  MutableIndices(numbers).visit([=](auto* to) {
    for (std::int64_t done = 0; done < count; done += period) {
      std::iota(to + done, to + done + period, 0);
    }
  });
  return numbers.array();
}

/// A compressed level that stores only the non-empty fibers of a table.
struct CompressedLevel {
  Array coordinates;
  Array child_starts;   ///< The table's starts for those fibers alone.
  Array parent_starts;  ///< A table for the levels above.
};

/// Compresses the table's lowest outer level, which has `size` coordinates. O(fibers), without a
/// branch that depends on the data.
CompressedLevel compress(const Array& table, std::int64_t size) {
  const std::int64_t count = table.size() - 1;
  const std::int64_t most = std::min(count, Indices(table)[count]);
  const Buffer coordinates(index_dtype(size), most + 1);
  const Buffer children(table.dtype(), most + 1);
  const Buffer parents(index_dtype(most), (count / size) + 1);
  std::int64_t kept = 0;
  Indices(table).visit([&]<class Start>(const Start* starts) {
    MutableIndices(coordinates).visit([&]<class Index>(Index* coordinate) {
      Start* child = children.data<Start>();
      std::int64_t next = 0;
      for (std::int64_t parent = 0; parent + 1 < parents.size(); ++parent) {
        MutableIndices(parents).set(parent, next);
        for (std::int64_t k = 0, end = size; k < end; ++k, ++starts) {
          coordinate[next] = static_cast<Index>(k);
          child[next] = starts[0];
          next += starts[1] > starts[0] ? 1 : 0;
        }
      }
      child[kept = next] = *starts;
    });
  });
  MutableIndices(parents).set(parents.size() - 1, kept);
  return {coordinates.array(kept), children.array(kept + 1), parents.array()};
}

/// Casts each array to the width that the layout gives it.
Tensor tensor_of_levels(std::vector<LevelArrays> levels, const Array& values, Layout layout,
                        const Scalar& fill) {
  const auto cast = [](Array& indices, Dtype dtype) {
    if (indices.dtype() != dtype) indices = cpu::cast_array(indices, dtype);
  };
  for (int level = 0; auto& [positions, coordinates] : levels) {
    if (positions) cast(positions, layout.position_dtype(level, coordinates.size()));
    if (coordinates) cast(coordinates, layout.coordinate_dtype(level));
    ++level;
  }
  return TensorState::make(std::move(layout), {std::move(levels), values}, fill, values.size());
}

}  // namespace

std::vector<Array> outer_of_entries(const Outline& outline, std::span<const std::int64_t> sizes) {
  std::vector<Array> columns(sizes.size());
  for (std::size_t level = 0; level < sizes.size(); ++level) {
    const Dtype dtype = index_dtype(sizes[level]);
    if (!outline.outer.empty()) {
      columns[level] = repeat_over_fibers(outline.starts, outline.outer[level], dtype);
    } else if (outline.count() == 0) {
      columns[level] = Buffer(dtype, 0).array();
    } else {
      // In a table, a coordinate holds for all the fibers below it, and these are one long run.
      const Array starts = every_nth_start(outline.starts, *cell_count(sizes.subspan(level + 1)));
      const Array own = level == 0 ? Array() : cycle(sizes[level], starts.size() - 1);
      columns[level] = repeat_over_fibers(starts, own, dtype);
    }
  }
  return columns;
}

Tensor tensor_of(std::vector<Array> columns, const Array& values, Layout target,
                 const Scalar& fill) {
  if (!is_lists(target)) {
    const Layout lists = target.as_lists();
    const Tensor listed = tensor_of(std::move(columns), values, lists, fill);
    return cpu::change_layout(listed, plan_layout(lists, target), target);
  }
  std::vector<LevelArrays> levels(columns.size());
  for (std::size_t k = 0; k < columns.size(); ++k) levels[k].coordinates = std::move(columns[k]);
  if (!levels.empty()) levels[0].positions = cpu::one_run_of(values.size());
  return tensor_of_levels(std::move(levels), values, std::move(target), fill);
}

Tensor tensor_of(const Fibers& fibers, Layout target, const Scalar& fill) {
  const int last = target.level_count() - 1;
  if (!fibers.outer.empty() || !is_tree(target)) {
    std::vector<Array> columns = outer_of_entries({fibers.starts, fibers.outer},
                                                  std::span(target.level_sizes()).first(last));
    columns.push_back(fibers.inner);
    return tensor_of(std::move(columns), fibers.values, std::move(target), fill);
  }
  std::vector<LevelArrays> levels(last + 1);
  levels[last] = {fibers.starts, fibers.inner};
  for (int level = last - 1; level >= 0 && target.levels()[level].kind != LevelKind::dense;
       --level) {
    const CompressedLevel own = compress(levels[level + 1].positions, target.level_sizes()[level]);
    levels[level + 1].positions = own.child_starts;
    levels[level] = {own.parent_starts, own.coordinates};
  }
  return tensor_of_levels(std::move(levels), fibers.values, std::move(target), fill);
}

}  // namespace fibril::fibers
