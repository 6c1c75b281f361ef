// The tensor, and ways to look at it.
#pragma once

#include <fibril/array.h>
#include <fibril/format.h>
#include <fibril/scalar.h>
#include <fibril/shape.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

namespace detail {

struct LevelArrays {
  Array positions;
  Array coordinates;
};

struct TensorState;

}  // namespace detail

/// A tensor's raw arrays, laid out as MLIR does.
class Storage {
 public:
  /// How many coordinates each level ranges over.
  const std::vector<std::int64_t>& level_sizes() const { return level_sizes_; }

  /// The index arrays of a level. Each converts to false if the level has no such array.
  const Array& positions(int level) const { return at(level).positions; }
  const Array& coordinates(int level) const { return at(level).coordinates; }

  /// The values, one for each slot of the last level, including any padding outside the shape.
  const Array& values() const { return values_; }

 private:
  friend struct detail::TensorState;
  Storage() = default;
  const detail::LevelArrays& at(int level) const;

  std::vector<std::int64_t> level_sizes_;
  std::vector<detail::LevelArrays> levels_;
  Array values_;
};

/// A slice as in Python: ends past the axis are clipped, and a negative step runs backwards.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

/// An index into one axis. A number drops its axis. Arrays of integers, which must all have the
/// same length, together make one axis, which comes first in the result.
using Index = std::variant<std::int64_t, Slice, ArrayView>;

/// An immutable sparse tensor: sorted in the order of its levels, with each cell stored at most
/// once. Copies are cheap, and any number of threads may share one.
class Tensor {
 public:
  /// A boolean zero of rank 0. Adding any tensor `t` to this zero gives the cells and dtype of `t`.
  Tensor();

  const Shape& shape() const;
  int ndim() const { return static_cast<int>(shape().size()); }
  Dtype dtype() const { return fill_value().dtype(); }
  const Format& format() const;
  const Storage& storage() const;
  Device device() const;

  /// What every unstored cell holds.
  const Scalar& fill_value() const;

  /// The number of stored entries, counting stored zeros and the padding inside the shape.
  std::int64_t nnz() const;

  /// The bytes of the storage's arrays, including any row starts that operations have cached.
  std::int64_t nbytes() const;

  /// The entries' coordinates in storage order, one array per axis.
  std::vector<Array> coords() const;

  /// The entries' values in storage order.
  Array data() const;

  /// The only cell, converted as by `Scalar::to`. Throws unless there is exactly one.
  template <Element T>
  T item() const {
    return only_cell().to(dtype_of<T>).template as<T>();
  }

  /// `t(i, j)` is `index(t, {i, j})`. In a loop over cells, `at` is far quicker.
  template <class... Indices>
  Tensor operator()(const Indices&... indices) const {
    const auto as_index = []<class Given>(const Given& given) -> Index {
      if constexpr (std::integral<Given>) {
        return static_cast<std::int64_t>(given);
      } else {
        return given;
      }
    };
    return indexed({as_index(indices)...});
  }

  /// Calls `visit(coord, value)` on each entry, in storage order, on the calling thread.
  template <Element T, class Visit>
  void for_each(Visit visit) const {
    detail::require_dtype(dtype(), dtype_of<T>);
    const std::size_t rank = shape().size();
    for_each_batch([&](const std::int64_t* coords, const void* values, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        visit(std::span(coords + (i * rank), rank), static_cast<const T*>(values)[i]);
      }
    });
  }

 private:
  friend struct detail::TensorState;
  explicit Tensor(std::shared_ptr<const detail::TensorState> state) : state_(std::move(state)) {}

  Scalar only_cell() const;
  Tensor indexed(const std::vector<Index>& indices) const;
  void for_each_batch(
      const std::function<void(const std::int64_t*, const void*, std::size_t)>& visit) const;

  std::shared_ptr<const detail::TensorState> state_;
};

/// Writes every cell, row-major, into `out`, which must have the tensor's dtype, device and cell
/// count.
void to_dense(const Tensor& tensor, MutableArrayView out);

/// Every cell, row-major, in a new array on the tensor's device that nothing else shares.
Array to_dense(const Tensor& tensor);

}  // namespace fibril
#pragma GCC visibility pop
