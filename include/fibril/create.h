// Making a tensor.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// What becomes of entries that name the same cell. First and last go by input order. The mean of
/// integers or booleans is float64, unless a dtype is asked for.
enum class Duplicates : std::uint8_t { sum, first, last, min, max, error, mean };

struct FromCoordsOptions {
  Format format{};
  std::optional<Dtype> dtype{};  ///< The values are cast before duplicates are combined.
  Duplicates duplicates = Duplicates::sum;
  Scalar fill_value = 0;

  /// The last few axes have no coordinates. Each entry brings a value for every cell of them,
  /// row-major: a row of features for each point. CPU only.
  int value_axes = 0;

  /// Receives each value's place in the tensor's `data()`, so that `with_values` can refill the
  /// pattern without a sort. It must be int64, and as long as the values. CPU only.
  std::optional<MutableArrayView> inverse{};
};

/// Copies entries given in any order, as one integer array per axis. The tensor is on their device.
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

  /// With false the arrays are borrowed: they must be canonical, and must never change.
  bool copy = true;

  /// Held for as long as borrowed arrays are in use. Without it, they must outlive that use.
  std::shared_ptr<const void> owner{};
};

/// Validates raw level arrays. Unsorted coordinates are sorted, and repeated ones summed.
Tensor assemble(const Shape& shape, const Format& format, const std::vector<LevelViews>& levels,
                ArrayView values, const AssembleOptions& options = {});

struct CreateOptions {
  std::optional<Dtype> dtype{};  ///< By default float64, or for `full` the value's.
  Format format{};
};

/// A tensor whose cells are all zero.
Tensor zeros(const Shape& shape, const CreateOptions& options = {});

/// A tensor with no entries, whose fill is `value`.
Tensor full(const Shape& shape, const Scalar& value, const CreateOptions& options = {});

/// The same with the shape and device of `model`, and by default its dtype. The value is cast.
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

/// Exactly `nnz` distinct, uniformly chosen cells. No value is zero: floats lie in (0, 1], as do
/// both parts of a complex number, integers run from 1 to 100, and booleans are true.
Tensor random(const Shape& shape, std::int64_t nnz, const RandomOptions& options = {});

}  // namespace fibril
#pragma GCC visibility pop
