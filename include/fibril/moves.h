// Moving and repeating the entries of one tensor, as NumPy does. The cost follows the entries.
#pragma once

#include <fibril/tensor.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// Reverses these axes, or else all.
Tensor flip(const Tensor& tensor, const std::optional<Axes>& axes = {});

/// Shifts along an axis, or else through all cells, row-major. What leaves one end enters the
/// other.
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
  /// The constant, or where a ramp ends. An integer dtype drops its fraction, and must hold the
  /// rest.
  Scalar value = 0;
  /// How many of the nearest cells a minimum, maximum or mean is taken over. By default, all.
  std::optional<std::int64_t> sample{};
};

/// Adds a margin before and after each axis. The fill is chosen as `concatenate` does.
Tensor pad(const Tensor& tensor, const std::vector<std::array<Margin, 2>>& margins,
           PadMode mode = PadMode::constant);

/// Stores each entry as often as it is repeated.
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

/// Each tensor, broadcast to the shape of all.
std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors);

/// Each slice of an axis, so many times in a row. There is one count, or one for each slice.
Tensor repeat(const Tensor& tensor, std::int64_t count, int axis);
Tensor repeat(const Tensor& tensor, const Tensor& counts, int axis);

/// The whole tensor, so many times along each of the last axes. More counts than axes add axes.
Tensor tile(const Tensor& tensor, const std::vector<std::int64_t>& counts);

/// The tensor without some slices of an axis. An array holds their indices, or is a mask.
Tensor delete_(const Tensor& tensor, const Index& slices, int axis);  // NOLINT(*-naming)

/// The tensor with `values`, cast and broadcast, as new slices before those that are named.
Tensor insert(const Tensor& tensor, const Index& before, const Tensor& values, int axis);

/// Every window of these widths, along new last axes. There is one width for each of `axes`, which
/// by default are all. Each window stores its own copy of its entries.
Tensor sliding_window_view(const Tensor& tensor, const Shape& widths,
                           const std::optional<Axes>& axes = {});

}  // namespace fibril
#pragma GCC visibility pop
