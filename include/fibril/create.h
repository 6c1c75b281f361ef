// Making a tensor.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// How entries with equal coordinates are combined. `first` and `last` refer to the input order.
/// The mean of integers or booleans is float64, unless a dtype is asked for.
enum class Duplicates : std::uint8_t { sum, first, last, min, max, error, mean };

struct FromCoordsOptions {
  Format format{};
  std::optional<Dtype> dtype{};  ///< The values are cast before duplicates are combined.
  Duplicates duplicates = Duplicates::sum;
  Scalar fill_value = 0;

  /// The number of trailing axes that have no coordinates. Each entry then has a row-major block of
  /// values for those axes, such as a row of features for each point. CPU only.
  int value_axes = 0;

  /// An array that receives each value's index in the tensor's `data()`, so that `with_values` can
  /// refill the pattern without a sort. It must be int64, and as long as the values. CPU only.
  std::optional<MutableArrayView> inverse{};
};

/// Builds a tensor from entries in any order, with one array of integer coordinates per axis. The
/// entries are copied, and the tensor is on the same device as the arrays.
Tensor from_coords(const std::vector<ArrayView>& coords, ArrayView values, const Shape& shape,
                   const FromCoordsOptions& options = {});

/// The smallest shape that holds these coordinates.
Shape bounding_shape(const std::vector<ArrayView>& coords);

struct FromDenseOptions {
  Format format{};
  std::optional<Dtype> dtype{};
  Scalar fill_value = 0;
  Order order = Order::row_major;  ///< How the cells lie in memory.
};

/// Copies the cells that differ from the fill.
Tensor from_dense(ArrayView cells, const Shape& shape, const FromDenseOptions& options = {});

/// The raw arrays of one level. A dense level has neither.
struct LevelViews {
  std::optional<ArrayView> positions{};
  std::optional<ArrayView> coordinates{};
};

struct AssembleOptions {
  Scalar fill_value = 0;

  /// If false, the arrays are borrowed. They must then be canonical (sorted and without
  /// duplicates), and must never change.
  bool copy = true;

  /// An object that is kept alive while borrowed arrays are in use. Without an owner, the caller
  /// must keep the arrays alive for that long.
  std::shared_ptr<const void> owner{};
};

/// Builds a tensor from the raw arrays of its levels, which are validated. Unsorted coordinates are
/// sorted, and duplicate entries are summed.
Tensor assemble(const Shape& shape, const Format& format, const std::vector<LevelViews>& levels,
                ArrayView values, const AssembleOptions& options = {});

struct CreateOptions {
  std::optional<Dtype> dtype{};  ///< By default float64. `full` defaults to the dtype of its value.
  Format format{};
};

/// A tensor whose cells are all zero.
Tensor zeros(const Shape& shape, const CreateOptions& options = {});

/// A tensor with no entries, whose fill is `value`.
Tensor full(const Shape& shape, const Scalar& value, const CreateOptions& options = {});

/// Constant tensors with the shape and device of `model`, and by default its dtype. The value is
/// cast to the result's dtype.
Tensor full_like(const Tensor& model, const Scalar& value, const CreateOptions& options = {});
Tensor zeros_like(const Tensor& model, const CreateOptions& options = {});
Tensor ones_like(const Tensor& model, const CreateOptions& options = {});

/// The identity matrix.
Tensor eye(std::int64_t size, const CreateOptions& options = {});

struct RandomOptions {
  std::uint64_t seed = 0;
  Dtype dtype = Dtype::float64;
  Format format{};
};

/// A random tensor that stores exactly `nnz` distinct, uniformly chosen cells. No value is zero:
/// floats lie in (0, 1], as do both parts of a complex number, integers run from 1 to 100, and
/// booleans are true.
Tensor random(const Shape& shape, std::int64_t nnz, const RandomOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
