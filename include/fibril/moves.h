// Moving and repeating the entries of one tensor, as NumPy does. The cost follows the entries.
#pragma once

#include <fibril/tensor.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// Reverses the given axes, or by default all axes.
Tensor flip(const Tensor& tensor, const std::optional<Axes>& axes = {});

/// Shifts the cells along an axis, or by default through the tensor flattened in row-major order.
/// Cells that leave one end enter at the other.
Tensor roll(const Tensor& tensor, std::int64_t shift, std::optional<int> axis = {});

/// NumPy's modes of these names.
enum class PadMode : std::uint8_t {
  constant,
  edge,
  wrap,
  reflect,
  symmetric,
  minimum,
  maximum,
  mean,
  linear_ramp,
};

/// The cells that are added at one end of an axis.
struct Margin {
  std::int64_t width = 0;
  /// The constant to pad with, or the end value of a ramp. For an integer tensor the fraction is
  /// dropped, and the whole part must fit the dtype.
  Scalar value = 0;
  /// How many of the nearest cells a minimum, maximum or mean is taken over. By default, all.
  std::optional<std::int64_t> sample{};
};

/// Adds a margin before and after each axis. The fill is chosen as `concatenate` does.
Tensor pad(const Tensor& tensor, const std::vector<std::array<Margin, 2>>& margins,
           PadMode mode = PadMode::constant);

/// Broadcasts a tensor to a shape. The result stores each entry as often as it is repeated.
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

/// Broadcasts each tensor to the common shape of all the tensors.
std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors);

/// Repeats each slice of an axis consecutively. Give one count for all slices, or one for each
/// slice.
Tensor repeat(const Tensor& tensor, std::int64_t count, int axis);
Tensor repeat(const Tensor& tensor, const Tensor& counts, int axis);

/// Repeats the whole tensor, with one count for each of the last axes. If there are more counts
/// than axes, new axes are added in front.
Tensor tile(const Tensor& tensor, const std::vector<std::int64_t>& counts);

/// The tensor without some slices of an axis. If `slices` is an array, it holds their indices or is
/// a boolean mask.
Tensor delete_(const Tensor& tensor, const Index& slices, int axis);  // NOLINT(*-naming)

/// Inserts `values`, cast and broadcast, as new slices in front of the slices that `before` names.
Tensor insert(const Tensor& tensor, const Index& before, const Tensor& values, int axis);

/// Every window of these widths, along new last axes. There is one width for each of `axes`, which
/// by default are all. Each window stores its own copy of its entries.
Tensor sliding_window_view(const Tensor& tensor, const Shape& widths,
                           const std::optional<Axes>& axes = {});

}  // namespace fibril
#pragma GCC visibility pop
