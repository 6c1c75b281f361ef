// Which values occur, and how often. Unstored cells count, however many there are.
#pragma once

#include <fibril/tensor.h>

#include <cstdint>
#include <optional>

#pragma GCC visibility push(default)
namespace fibril {

struct UniqueOptions {
  bool indices = false;
  bool inverse = false;
  bool counts = false;
  bool equal_nan = true;  ///< If false, each NaN is a value of its own.
};

/// The result of `unique`. All members but `values` are int64, and are set only if the options ask
/// for them.
struct Unique {
  Array values;      ///< In ascending order, with NaN last.
  Array indices{};   ///< The first row-major position of each value.
  Tensor inverse{};  ///< Each cell's place among the values.
  Array counts{};    ///< How many cells hold each value.
};

Unique unique(const Tensor& tensor, const UniqueOptions& options = {});

/// Whether each cell's value is among those of `wanted`, which may have any shape.
Tensor isin(const Tensor& tensor, const Tensor& wanted);

struct BincountOptions {
  std::optional<Tensor>
      weights{};  ///< A weight for each cell, counted in place of 1. The result is then float64.
  std::int64_t minlength = 0;
};

/// How many cells of a vector hold each whole number from 0 on.
Tensor bincount(const Tensor& vector, const BincountOptions& options = {});

/// How many cells lie in each bin, as int64, or their total weight. The edges ascend. A bin holds
/// its left edge, and the last holds both of its edges.
Array histogram(const Tensor& tensor, ArrayView edges, const std::optional<Tensor>& weights = {});

}  // namespace fibril
#pragma GCC visibility pop
