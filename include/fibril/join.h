// Joining tensors, repeating them, and taking their diagonals and triangles, as NumPy does.
#pragma once

#include <fibril/tensor.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// Joins tensors along an axis. The result's fill is zero if the first tensor's is, and else the
/// value that most unstored cells hold, or zero if no value has a majority. The unstored cells of a
/// tensor with another fill than the result's become entries.
Tensor concatenate(const std::vector<Tensor>& tensors, int axis = 0);

/// The same for tensors of one shape, along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, int axis = 0);

/// Cuts an axis at these indices, which count as a slice's ends do.
std::vector<Tensor> split(const Tensor& tensor, const std::vector<std::int64_t>& cuts,
                          int axis = 0);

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

/// The coordinates of the cells that are not zero, row-major, as one int64 array for each axis.
std::vector<Array> nonzero(const Tensor& tensor);

/// The Kronecker product.
Tensor kron(const Tensor& a, const Tensor& b);

/// Stores each entry as often as it is repeated.
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

struct DiagonalOptions {
  std::int64_t offset = 0;  ///< Positive above the main diagonal.
  int axis1 = 0;
  int axis2 = 1;
};

/// The two axes go, and their diagonal becomes the last.
Tensor diagonal(const Tensor& tensor, const DiagonalOptions& options = {});

/// Zero above, or below, a diagonal of the last two axes. The result's fill is zero.
Tensor tril(const Tensor& tensor, std::int64_t offset = 0);
Tensor triu(const Tensor& tensor, std::int64_t offset = 0);

}  // namespace fibril
#pragma GCC visibility pop
