// The element-wise functions that are built in, as loops over values.
#pragma once

#include <fibril/elementwise.h>

#include <functional>

#include "core/buffer.h"
#include "cpu/simd/values.h"
#include "functions/elementwise.h"

namespace fibril::cpu {

/// Computes `count` results from two aligned runs of values.
using BinaryLoop =
    std::function<void(const void* left, const void* right, void* results, std::int64_t count)>;

/// Applies the function to each value. The result has the dtype that NumPy would give. O(values).
Array evaluate(Unary function, const Array& values);

/// x where the condition is not zero, and y elsewhere, as `dtype`. An array of one element is
/// broadcast. O(results).
Array select(const Array& condition, const Array& x, const Array& y, Dtype dtype);

/// Runs an element-wise loop over the arrays, cast to `dtypes`, and returns values of dtype
/// `result`. An array of one element is broadcast. O(results * arrays).
Array evaluate_loop(const detail::CellLoop& loop, std::span<const Array> arrays,
                    std::span<const Dtype> dtypes, Dtype result);

/// Whether each value is neither NaN nor infinite. O(values).
Array are_finite(const Array& values);

/// The loop of a function for two given dtypes.
struct BinaryKernel : BinaryDtypes {
  BinaryKernel(Binary function, Dtype left_given, Dtype right_given);

  /// Applies the function to two arrays of any dtype. An array of one element is broadcast.
  /// `watch` is shown the results. O(results).
  Array operator()(const Array& left_values, const Array& right_values,
                   FillWatch* watch = nullptr) const;

  Scalar operator()(const Scalar& left_value, const Scalar& right_value) const;

  /// Whether every result equals `value`. Stops early once a result differs.
  bool always_gives(const Scalar& value, const Array& left_values, const Array& right_values) const;

  BinaryLoop loop;
};

}  // namespace fibril::cpu
