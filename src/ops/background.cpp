#include "ops/background.h"

#include <fibril/create.h>
#include <fibril/join.h>

#include <algorithm>
#include <cstring>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

/// A grid of this size takes minutes to evaluate. A larger grid almost surely gives a result that
/// is too large for memory.
constexpr std::int64_t largest_grid = std::int64_t{1} << 36;

}  // namespace

void require_cells(const Array& results, std::int64_t count, Dtype dtype) {
  if (results.size() != count || results.dtype() != dtype) {
    throw InvalidArgument("the function must give one ", dtype, " for each cell");
  }
}

Background::Background(const ArrayFunction& function, std::vector<Source> sources,
                       const Shape& dense_shape, std::optional<Tensor> listed)
    : function_(function),
      sources_(std::move(sources)),
      listed_(std::move(listed)),
      shape_(listed_ ? broadcast_shapes(listed_->shape(), dense_shape) : dense_shape) {
  Natural size = listed_ ? listed_->nnz() : 1;
  for (int axis = 0; axis < std::ssize(shape_); ++axis) {
    if (shape_[axis] == (listed_ ? listed_->shape()[axis] : 1)) continue;
    repeating_.push_back(axis);
    size *= shape_[axis];
  }
  if (size > Natural(largest_grid)) {
    throw OutOfMemory("the operands that are broadcast to ", shape_, " meet in ", size,
                      " cells, which need as many bytes or more; apply them one at a time, or ",
                      advice_for_dense_results);
  }
  size_ = as_extent(size);
  const std::int64_t samples = std::min(size_ / 256, tuning.background_tile / 16) + 1;
  sample_ = size_ <= tuning.background_tile
                ? evaluate(Range{0, size_})
                : evaluate_at(backend::beside(first_looked_up(),
                                              backend::random_integers(0, size_, samples)));
}

double Background::share_differing_from(const Scalar& fill) const {
  constexpr std::int64_t handful = 16;  // This many differing samples may be chance.
  const std::int64_t differing = sample_.size() - backend::count_equal(sample_, fill);
  const std::int64_t sure = is_sampled_whole() ? differing : differing - handful;
  return static_cast<double>(std::max<std::int64_t>(sure, 0)) / static_cast<double>(sample_.size());
}

Array Background::every_cell_at_once() const {
  return is_sampled_whole() ? sample_ : evaluate(Range{0, size_});
}

Array Background::every_cell() const {
  if (is_on_gpu(sample_)) return every_cell_at_once();
  const Buffer cells(sample_.dtype(), size_);
  for (std::int64_t begin = 0; begin < size_; begin += tuning.background_tile) {
    const Range tile{begin, std::min(begin + tuning.background_tile, size_)};
    const Array values = is_sampled_whole() ? sample_ : evaluate(tile);
    require_cells(values, tile.size(), cells.dtype());
    for_each_part(tile.size(), [&](Range part) {
      std::memcpy(cells.at(begin + part.begin), address_of(values, part.begin),
                  part.size() * cells.width());
    });
  }
  return cells.array();
}

std::optional<Tensor> Background::differing_from(const Scalar& fill) const {
  const double share = share_differing_from(fill);
  if (share == 0 && is_sampled_whole()) return std::nullopt;
  // Fail now if the result is expected to run out of memory later.
  const auto expected = static_cast<std::int64_t>(share * static_cast<double>(size_));
  require_memory(Natural(expected) * (8 + itemsize(fill.dtype())),
                 cat("a result that differs from its fill in some ", expected, " cells"),
                 advice_for_dense_results);

  if (is_sampled_whole() && !listed_) return from_dense(sample_, shape_, {.fill_value = fill});
  std::vector<Tensor> tiles;
  for (std::int64_t begin = 0; begin < size_; begin += tuning.background_tile) {
    const Range tile{begin, std::min(begin + tuning.background_tile, size_)};
    const Array values = is_sampled_whole() ? sample_ : evaluate(tile);
    tiles.push_back(from_dense(values, {tile.size()}, {.fill_value = fill}));
  }
  const Tensor flat = concatenate(tiles);
  if (flat.nnz() == 0) return std::nullopt;
  return backend::from_columns(columns_at(flat.coords()[0]), flat.data(), {shape_, Format()}, fill);
}

const Tensor& Background::first_looked_up() const {
  const auto is_tensor = [](const Source& one) { return std::holds_alternative<Tensor>(one); };
  return std::get<Tensor>(*std::ranges::find_if(sources_, is_tensor));
}

Array Background::evaluate(Range positions) const {
  if (listed_) {
    return evaluate_at(backend::iota_beside(first_looked_up(), positions.size(), positions.begin));
  }
  return evaluate(positions.size(), [&](const Tensor& source) {
    return backend::values_in(source, shape_, positions);
  });
}

Array Background::evaluate_at(const Array& positions) const {
  const std::vector<Array> columns = columns_at(positions);
  return evaluate(positions.size(), [&](const Tensor& source) {
    return backend::values_at(source, columns, positions.size());
  });
}

Array Background::evaluate(std::int64_t count, FunctionRef<Array(const Tensor&)> look_up) const {
  std::vector<Array> values;
  for (const Source& source : sources_) {
    const auto* tensor = std::get_if<Tensor>(&source);
    values.push_back(tensor == nullptr ? std::get<Array>(source) : look_up(*tensor));
  }
  Array results = function_(values);
  require_cells(results, count, results.dtype());
  return results;
}

/// The coordinates, by axis, of these positions in the grid.
std::vector<Array> Background::columns_at(const Array& positions) const {
  const Shape digits = joined({listed_ ? listed_->nnz() : 1}, items_at(shape_, repeating_));
  const std::vector<Array> parts = backend::unravel(positions, digits);
  std::vector<Array> columns =
      listed_ ? backend::pick(listed_->coords(), backend::as_dtype(parts[0], Dtype::int64))
              : std::vector(shape_.size(), parts[0]);
  for (std::size_t k = 0; k < repeating_.size(); ++k) columns[repeating_[k]] = parts[k + 1];
  return columns;
}

}  // namespace fibril
