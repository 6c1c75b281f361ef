// The element-wise functions that are built in, as loops over values.
#pragma once

#include <fibril/elementwise.h>

#include <functional>

#include "core/buffer.h"
#include "functions/elementwise.h"

namespace fibril::cpu {

/// Computes `count` results from two aligned runs of values.
using BinaryLoop =
    std::function<void(const void* left, const void* right, void* results, std::int64_t count)>;

/// The function of each value, in NumPy's dtype for it.
Array evaluate(Unary function, const Array& values);

/// x where the condition is not zero, and else y. An array of one element stands for all.
Array select(const Array& condition, const Array& x, const Array& y, Dtype dtype);

/// Runs a loop over some arrays, which it reads as `dtypes`. An array of one element stands for
/// all.
Array evaluate_loop(const detail::CellLoop& loop, std::span<const Array> arrays,
                    std::span<const Dtype> dtypes, Dtype result);

/// Whether each value is neither NaN nor infinite.
Array are_finite(const Array& values);

/// The loop of a function for two given dtypes.
struct BinaryKernel : BinaryDtypes {
  BinaryKernel(Binary function, Dtype left_given, Dtype right_given);

  /// On two arrays of any dtype. One of a single element stands for as many as the other has.
  Array operator()(const Array& left_values, const Array& right_values) const;

  Scalar operator()(const Scalar& left_value, const Scalar& right_value) const;

  /// Whether it gives `value` throughout. It stops at the first result that differs.
  bool always_gives(const Scalar& value, const Array& left_values, const Array& right_values) const;

  BinaryLoop loop;
};

}  // namespace fibril::cpu
