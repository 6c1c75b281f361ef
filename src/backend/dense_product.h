// The description of a product with dense arrays, which the CPU and GPU kernels both take.
#pragma once

#include <fibril/array.h>
#include <fibril/scalar.h>
#include <fibril/shape.h>

#include <optional>
#include <vector>

namespace fibril {

/// The strides of a dense array along the indices of a product. The stride is 0 for an index that
/// the array lacks.
struct ProductStrides {
  Shape by_column;  ///< For the indices that the sparse operand's entries have.
  Shape by_free;    ///< For the indices that only dense arrays have. The last is 0 or 1.
};

struct Factor {
  Array cells;
  ProductStrides strides;
};

/// For each entry and each value of the free indices, the kernel multiplies the entry by the
/// matching cell of each factor, and adds the product to the matching cell of the result. All
/// result cells that one entry adds to lie in one row.
struct DenseProduct {
  /// All factors have the same dtype. It is the result's wide dtype, or may be float32 if the wide
  /// dtype is float64.
  std::vector<Factor> factors;
  Shape free_extents;

  Dtype dtype;
  ProductStrides strides;
  std::int64_t rows;
  std::int64_t row_width;
};

/// A subset of the rows of a product.
struct ListedRows {
  std::vector<Array> coordinates;  ///< The rows' coordinates, one array for each axis.
  Array cells;
};

/// The output of a product: cells = alpha * sums + beta * cells, rounded once.
struct Destination {
  struct Scales {
    Scalar alpha;
    Scalar beta;  ///< If beta is zero, the cells are not read.
  };

  MutableArrayView cells;
  std::optional<Scales> scales{};

  /// Whether sums of this dtype need no scaling or cast, so that they can be accumulated directly
  /// in `cells`.
  bool takes(Dtype sums) const { return !scales && cells.dtype() == sums; }

  void* at(std::int64_t cell) const {
    return static_cast<std::byte*>(cells.data()) + (cell * itemsize(cells.dtype()));
  }
};

}  // namespace fibril
