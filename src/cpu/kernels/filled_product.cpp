#include "cpu/kernels/filled_product.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "core/numbers.h"
#include "cpu/kernels/executor.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

template <class T>
void add_row(const T* row, std::span<T> totals) {
  for (T& total : totals) total += *row++;
}

/// Sums any range of the rows of an array. Rows are taken in blocks, and each row has the sums from
/// its block's start and to its block's end. The blocks' totals are the rows of the next tier.
template <class T>
class RangeSums {
 public:
  RangeSums(const Array& cells, std::int64_t width) : width_(width) {
    for (Array rows = cells; true;) {
      Tier& tier = tiers_.emplace_back(Tier{rows});
      if (rows.size() <= block * width) return;
      rows = sum_blocks(tier);
    }
  }

  void add(Range rows, std::span<T> totals) const {
    for (const Tier& tier : tiers_) {
      if (rows.size() == 0) return;
      const std::int64_t last = rows.end - 1;
      if (rows.begin / block == last / block) {
        for (std::int64_t row = rows.begin; row <= last; ++row) add_row(at(tier.rows, row), totals);
        return;
      }
      add_row(at(tier.to_end, rows.begin), totals);
      add_row(at(tier.from_start, last), totals);
      rows = {(rows.begin / block) + 1, last / block};
    }
  }

 private:
  static constexpr std::int64_t block = 16;

  struct Tier {
    Array rows;
    Array from_start{};
    Array to_end{};
  };

  const T* at(const Array& rows, std::int64_t row) const {
    return elements<T>(rows) + (row * width_);
  }

  /// Completes the tier, and returns the totals of its blocks.
  Array sum_blocks(Tier& tier) const {
    const std::int64_t count = tier.rows.size() / width_;
    tier.from_start = cast_array(tier.rows, dtype_of<T>);
    tier.to_end = cast_array(tier.rows, dtype_of<T>);
    const Buffer totals(dtype_of<T>, ceil_div(count, block) * width_);
    const auto row_of = [&](const Array& rows, std::int64_t row) {
      return std::span(const_cast<T*>(at(rows, row)), width_);
    };
    for_each_part(ceil_div(count, block), [&](Range blocks) {
      for (std::int64_t own = blocks.begin; own < blocks.end; ++own) {
        const std::int64_t first = own * block;
        const std::int64_t last = std::min(first + block, count) - 1;
        for (std::int64_t k = 1; k <= last - first; ++k) {
          add_row(at(tier.from_start, first + k - 1), row_of(tier.from_start, first + k));
          add_row(at(tier.to_end, last - k + 1), row_of(tier.to_end, last - k));
        }
        std::copy_n(at(tier.to_end, first), width_, totals.data<T>() + (own * width_));
      }
    });
    return totals.array();
  }

  std::int64_t width_;
  std::vector<Tier> tiers_;
};

template <class T>
Array multiply_filled(const Tensor& matrix, std::int64_t batch_rows, const Array& cells,
                      std::int64_t width) {
  const Array starts = as_dtype(levels_of(matrix)[1].positions, Dtype::int64);
  const Array columns = as_dtype(levels_of(matrix)[1].coordinates, Dtype::int64);
  const RangeSums<T> sums(cells, width);
  const Buffer result = Buffer::zeroed(dtype_of<T>, matrix.shape()[0] * width);
  fibers::for_runs(
      starts.as<std::int64_t>(),
      [&, extent = matrix.shape()[1], fill = matrix.fill_value().as<T>(),
       inner = elements<std::int64_t>(columns), values = elements<T>(matrix.storage().values()),
       x = elements<T>(cells), gaps = std::vector<T>()](std::int64_t row, Range entries) mutable {
        T* const y = result.data<T>() + (row * width);
        const std::int64_t origin = row / batch_rows * extent;
        gaps.assign(width, T{});
        std::int64_t covered = origin;
        for (std::int64_t i = entries.begin; i < entries.end; ++i) {
          const std::int64_t place = origin + inner[i];
          sums.add({std::exchange(covered, place + 1), place}, gaps);
          for (std::int64_t k = 0; k < width; ++k) y[k] += times(values[i], x[(place * width) + k]);
        }
        sums.add({covered, origin + extent}, gaps);
        for (std::int64_t k = 0; k < width; ++k) y[k] += times(fill, gaps[k]);
      });
  return result.array();
}

/// Walks down a COO tensor's axes. At each one, the coordinates under which nothing is stored are
/// covered by a few nodes, whose boxes span all of the later axes.
class BoxFinder {
 public:
  explicit BoxFinder(const Tensor& tensor)
      : tensor_(tensor), coords_(tensor.coords()), corner_(tensor.ndim()), nodes_(tensor.ndim()) {
    for (Array& column : coords_) column = as_dtype(column, Dtype::int64);
  }

  Tensor run() && {
    cover(0, {0, tensor_.nnz()});
    std::vector<Array> columns;
    Shape shape = tensor_.shape();
    for (const auto& column : nodes_) columns.push_back(cast_array(column, Dtype::int64));
    for (std::int64_t& extent : shape) extent *= 2;
    // The fill is appended to the entries' values, so that a gap's box can refer to it by index.
    const Buffer values = filled_buffer(tensor_.fill_value(), tensor_.nnz() + 1);
    copy_elements(tensor_.data(), {0, tensor_.nnz()}, values.at(0));
    const Layout lists(shape, Format());
    return build(ArrayEntries(columns, pick(values.array(), borrow(sources_))), lists, lists,
                 Scalar(0).to(tensor_.dtype()), Duplicates::first);
  }

 private:
  static constexpr std::int64_t root = 1;

  /// Adds the boxes under `corner_`. `entries` are all the entries that have the corner's
  /// coordinates on the axes before `axis`.
  void cover(int axis, Range entries) {
    if (axis == tensor_.ndim()) return add_box(axis, entries.begin);
    const auto column = coords_[axis].as<std::int64_t>();
    const std::int64_t extent = tensor_.shape()[axis];
    std::int64_t covered = 0;
    for (std::int64_t begin = entries.begin, end = begin; begin < entries.end; begin = end) {
      while (end < entries.end && column[end] == column[begin]) ++end;
      cover_gap(axis, {std::exchange(covered, column[begin] + 1), column[begin]});
      corner_[axis] = extent + column[begin];
      cover(axis + 1, {begin, end});
    }
    cover_gap(axis, {covered, extent});
  }

  void cover_gap(int axis, Range gap) {
    const auto add_node = [&](std::int64_t node) {
      corner_[axis] = node;
      add_box(axis + 1, tensor_.nnz());
    };
    const std::int64_t extent = tensor_.shape()[axis];
    for (Range nodes{extent + gap.begin, extent + gap.end}; nodes.size() > 0;
         nodes = {nodes.begin / 2, nodes.end / 2}) {
      if (nodes.begin % 2 == 1) add_node(nodes.begin++);
      if (nodes.end % 2 == 1) add_node(--nodes.end);
    }
  }

  void add_box(int named_axes, std::int64_t source) {
    if (sources_.size() == sources_.capacity()) {
      require_room(std::ssize(sources_), 32 * (tensor_.ndim() + 1), "a product with a fill");
    }
    if (sources_.size() % tuning.tile == 0) Interruption::poll();
    for (int axis = 0; axis < tensor_.ndim(); ++axis) {
      nodes_[axis].push_back(axis < named_axes ? corner_[axis] : root);
    }
    sources_.push_back(source);
  }

  const Tensor& tensor_;
  std::vector<Array> coords_;
  std::vector<std::int64_t> corner_;

  // The boxes so far: their nodes by axis, and the entries whose values they have.
  std::vector<std::vector<std::int64_t>> nodes_;
  std::vector<std::int64_t> sources_;
};

}  // namespace

Array multiply_filled_rows(const Tensor& matrix, std::int64_t batch_rows, const Array& cells,
                           std::int64_t width) {
  return visit_wide(cells.dtype(), [&]<class T>() {
    return multiply_filled<T>(matrix, batch_rows, cells, width);
  });
}

Tensor members_of_nodes(const Array& coordinates, const Array& weights, std::int64_t extent) {
  const std::int64_t count = coordinates.size();
  require_room(count, 64 * std::bit_width(2ULL * count), "a product with a fill");
  const Array starts = starts_of(count, [&](std::uint64_t i) { return std::bit_width(count + i); });
  const Buffer nodes(Dtype::int64, starts.as<std::int64_t>().back());
  auto* next = nodes.data<std::int64_t>();
  for (std::int64_t leaf = count; leaf < 2 * count; ++leaf) {
    for (std::int64_t node = leaf; node > 0; node /= 2) *next++ = node;
  }
  const Layout lists({2 * count, extent}, Format());
  return build(ArrayEntries({nodes.array(), repeat(coordinates, starts)}, repeat(weights, starts)),
               lists, lists, Scalar(0).to(weights.dtype()), Duplicates::first);
}

Tensor boxes_of(const Tensor& tensor) { return BoxFinder(tensor).run(); }

}  // namespace fibril::cpu
