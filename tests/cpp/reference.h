// The slow, obviously right tensor that the engine is checked against.
#pragma once

#include <fibril/fibril.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <vector>

namespace fibril::test {

using Cell = std::vector<std::int64_t>;
using Indices = std::vector<std::int64_t>;

struct Reference {
  Shape shape;
  std::map<Cell, double> entries{};
  double fill = 0;
};

Reference reshaped(const Reference& source, const Shape& shape, Order order = Order::row_major);
Reference transposed(const Reference& source, const Axes& axes);

/// The reference once stored in a format, with the padding inside its shape as entries.
Reference stored_as(const Reference& source, const Format& format);

Tensor to_tensor(const Reference& source, const Format& format = {}, Dtype dtype = Dtype::float64);

/// Compares every array of the storage, and the entries, with those of the reference in `format`.
testing::AssertionResult stores(const Tensor& tensor, const Reference& source,
                                const Format& format);

Indices as_indices(const Array& array);

}  // namespace fibril::test
