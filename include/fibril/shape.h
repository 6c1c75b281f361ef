// Shapes and axes.
#pragma once

#include <cstdint>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// The most axes that a tensor may have.
inline constexpr int max_rank = 64;

/// One extent per axis, each from 0 to 2^63 - 1. Their product may have any size.
using Shape = std::vector<std::int64_t>;

/// Axis numbers. Negative ones count from the end.
using Axes = std::vector<int>;

/// The order in which cells are counted: last axis fastest (C), or first axis fastest (Fortran).
enum class Order : std::uint8_t { row_major, column_major };

}  // namespace fibril
#pragma GCC visibility pop
