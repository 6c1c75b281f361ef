// A product with dense arrays, as either device is given it.
#pragma once

#include <fibril/array.h>
#include <fibril/scalar.h>
#include <fibril/shape.h>

#include <optional>
#include <vector>

namespace fibril {

/// How far a step along each index moves in a dense array. It is 0 for one that the array lacks.
struct ProductStrides {
  Shape by_column;  ///< The indices that the entries have.
  Shape by_free;    ///< Those that only dense arrays have. The last stride is 0 or 1.
};

struct Factor {
  Array cells;
  ProductStrides strides;
};

/// For each entry and each value of the free indices, the entry times its cell in each factor is
/// added to its cell in the result. An entry's cells there are one row.
struct DenseProduct {
  /// All of one dtype: the wide dtype of the result, or float32 if that is float64.
  std::vector<Factor> factors;
  Shape free_extents;

  Dtype dtype;
  ProductStrides strides;
  std::int64_t rows;
  std::int64_t row_width;
};

/// Only some of a product's rows.
struct ListedRows {
  std::vector<Array> coordinates;  ///< Of each row, in order.
  Array cells;
};

/// Where sums go: cells = alpha * sums + beta * cells, rounded once.
struct Destination {
  struct Scales {
    Scalar alpha;
    Scalar beta;  ///< If it is zero, the cells are not read.
  };

  MutableArrayView cells;
  std::optional<Scales> scales{};

  /// Whether sums of this dtype are the cells as they stand, and may be made in their place.
  bool takes(Dtype sums) const { return !scales && cells.dtype() == sums; }

  void* at(std::int64_t cell) const {
    return static_cast<std::byte*>(cells.data()) + (cell * itemsize(cells.dtype()));
  }
};

}  // namespace fibril
