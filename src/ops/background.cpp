#include "ops/background.h"

#include <fibril/create.h>
#include <fibril/join.h>

#include <algorithm>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

/// Minutes of work. Past it, the result is all but sure to be too large as well.
constexpr std::int64_t largest_grid = std::int64_t{1} << 36;

}  // namespace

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
                      " cells, which need as many bytes or more; apply them one at a time");
  }
  size_ = as_extent(size);
  sample_ = size_ <= tuning.background_tile
                ? evaluate(Range{0, size_})
                : evaluate(columns_at(backend::beside(
                      first_looked_up(),
                      backend::random_integers(0, size_, tuning.background_tile / 16 + 1))));
}

std::optional<Tensor> Background::differing_from(const Scalar& fill) const {
  const std::int64_t sampled = sample_.size() - backend::count_equal(sample_, fill);
  if (sampled == 0 && sample_.size() == size_) return std::nullopt;
  // Refuses at once what would run out of memory in the end. A handful of samples may mislead.
  constexpr std::int64_t handful = 16;
  const std::int64_t expected =
      size_ / sample_.size() * std::max<std::int64_t>(sampled - handful, 0);
  require_memory(Natural(expected) * (8 + itemsize(fill.dtype())),
                 cat("a result that differs from its fill in some ", expected, " cells"));

  std::vector<Tensor> tiles;
  for (std::int64_t begin = 0; begin < size_; begin += tuning.background_tile) {
    const Range tile{begin, std::min(begin + tuning.background_tile, size_)};
    const Array values = sample_.size() == size_ ? sample_ : evaluate(tile);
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

bool Background::lies_like_grid(const Tensor& source) const {
  static const Format row_major = "dense";
  return !listed_ && source.format() == row_major && source.nnz() == size_;
}

Array Background::evaluate(Range positions) const {
  const bool needs_columns = std::ranges::any_of(sources_, [&](const Source& source) {
    const auto* tensor = std::get_if<Tensor>(&source);
    return tensor != nullptr && !lies_like_grid(*tensor);
  });
  if (!needs_columns) return evaluate({}, positions);
  return evaluate(
      columns_at(backend::iota_beside(first_looked_up(), positions.size(), positions.begin)),
      positions);
}

/// `run` gives the cells' positions, if they are consecutive.
Array Background::evaluate(const std::vector<Array>& columns, std::optional<Range> run) const {
  const std::int64_t count = run ? run->size() : columns[0].size();
  std::vector<Array> values;
  for (const Source& source : sources_) {
    const auto* tensor = std::get_if<Tensor>(&source);
    if (tensor == nullptr) {
      values.push_back(std::get<Array>(source));
    } else if (run && lies_like_grid(*tensor)) {
      values.push_back(part_of(tensor->storage().values(), run->begin, count));
    } else {
      values.push_back(backend::values_at(*tensor, columns, count));
    }
  }
  Array results = function_(values);
  if (results.size() != count) throw InvalidArgument("the function must give one value per cell");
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
