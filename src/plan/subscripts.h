// Naming the axes of a product, from einsum's subscripts or from the rules of matmul and tensordot.
#pragma once

#include <fibril/shape.h>

#include <span>
#include <string_view>
#include <vector>

namespace fibril {

/// One label for each axis. Axes with the same label share an index.
using Labels = std::vector<int>;

struct Subscripts {
  std::vector<Labels> operands;
  Labels result;

  /// The extent of each label. An operand's axis has this extent, or has extent 1 and is broadcast.
  Shape extents;
};

inline constexpr int max_operands = 64;

Subscripts parse_einsum(std::string_view text, std::span<const Shape> shapes);
Subscripts matmul_subscripts(const Shape& a, const Shape& b);
Subscripts tensordot_subscripts(const Shape& a, const Shape& b, Axes a_axes, Axes b_axes);
Subscripts chain_subscripts(std::span<const Shape> shapes);

}  // namespace fibril
