// What an element-wise function gives where its operands of full shape store nothing.
#pragma once

#include <optional>
#include <vector>

#include "core/function_ref.h"
#include "ops/apply.h"

namespace fibril {

/// The advice in the error for an element-wise result that is too dense to fit in memory.
inline constexpr std::string_view advice_for_dense_results =
    "the option where= computes only the cells of a mask, such as the pattern of an operand";

/// Throws unless a caller's function returned `count` values of `dtype`.
void require_cells(const Array& results, std::int64_t count, Dtype dtype);

/// A function over a grid: some listed cells, each repeated along the axes of the dense operands.
/// It is computed a tile at a time, since the grid may be far larger than operands and result.
class Background {
 public:
  /// An argument is either a constant, as an array of one element, or a tensor that is looked up.
  using Source = std::variant<Array, Tensor>;

  /// The grid is the entries of `listed`, a COO tensor of the result's rank, broadcast with
  /// `dense_shape`. Without `listed`, the grid is all cells of `dense_shape`.
  Background(const ArrayFunction& function, std::vector<Source> sources, const Shape& dense_shape,
             std::optional<Tensor> listed = std::nullopt);

  /// The function at every cell of a small grid, or at random cells of a large one.
  const Array& sample() const { return sample_; }

  /// An estimate of the fraction of the grid that differs from `fill`. The estimate errs low.
  double share_differing_from(const Scalar& fill) const;

  /// The function at every cell, in a new array.
  Array every_cell() const;

  /// The array that one call of the function returns for all cells. This spares a copy, but every
  /// source is expanded to the whole grid.
  Array every_cell_at_once() const;

  /// The cells where the function differs from `fill`, in a shape that broadcasts to the result's.
  /// Returns nullopt if there are no such cells.
  std::optional<Tensor> differing_from(const Scalar& fill) const;

 private:
  bool is_sampled_whole() const { return sample_.size() == size_; }
  Array evaluate(Range positions) const;
  Array evaluate_at(const Array& positions) const;
  /// `look_up` gives a tensor's values at the `count` cells.
  Array evaluate(std::int64_t count, FunctionRef<Array(const Tensor&)> look_up) const;
  std::vector<Array> columns_at(const Array& positions) const;
  /// The first source that is a tensor. The grid is made on that tensor's device.
  const Tensor& first_looked_up() const;

  const ArrayFunction& function_;
  std::vector<Source> sources_;
  std::optional<Tensor> listed_;
  Shape shape_;
  Axes repeating_;  // The axes that the listed cells are repeated along.
  std::int64_t size_;
  Array sample_;
};

}  // namespace fibril
