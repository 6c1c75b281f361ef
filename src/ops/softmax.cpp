#include "ops/softmax.h"

#include <fibril/layout.h>
#include <fibril/reduce.h>
#include <fibril/softmax.h>

#include "backend/backend.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/fill.h"

namespace fibril {
namespace {

void check_entry_arrays(const Tensor& pattern, const Array& values, MutableArrayView out) {
  const bool is_float = values.dtype() == Dtype::float32 || values.dtype() == Dtype::float64;
  if (!is_float || out.dtype() != values.dtype() || values.size() != pattern.nnz() ||
      out.size() != pattern.nnz()) {
    throw InvalidArgument("both arrays must be float32, or both float64, with a value for each of ",
                          pattern.nnz(), " entries");
  }
}

/// Subtracts the largest entry of each fiber from the fiber's integers, and casts to float64. Above
/// 2^53, casting before subtracting would round the differences away.
Tensor below_their_peaks(const Tensor& integers, int axis) {
  const Scalar lowest = is_unsigned(integers.dtype()) ? Scalar(0) : Scalar(INT64_MIN);
  const Tensor peaks = max(with_fill(integers, lowest), {Axes{axis}, true});
  const backend::BinaryKernel subtract(Binary::subtract, Dtype::uint64, Dtype::uint64);
  const Array gaps =
      backend::evaluate(subtract, backend::values_at(peaks, integers), integers.data());
  const Array scores = backend::evaluate(Unary::negative, backend::as_dtype(gaps, Dtype::float64));
  return backend::with_entry_values(integers, scores, 0.0);
}

}  // namespace

void softmax_into(const Tensor& pattern, int axis, const Array& values, MutableArrayView out) {
  check_entry_arrays(pattern, values, out);
  backend::softmax(pattern, normalize_axis(axis, pattern.ndim()), values, out);
}

void fiber_totals_into(const Tensor& pattern, int axis, const Array& values, MutableArrayView out) {
  check_entry_arrays(pattern, values, out);
  backend::fiber_totals(pattern, normalize_axis(axis, pattern.ndim()), values, out);
}

Tensor softmax(const Tensor& tensor, int axis) {
  return as_operation("softmax", [&] {
    if (is_complex(tensor.dtype())) {
      throw InvalidArgument("the values must be real, not ", tensor.dtype(),
                            "; take their real parts or their magnitudes");
    }
    require_fill_for_absence(tensor);
    const Dtype dtype = is_inexact(tensor.dtype()) ? tensor.dtype() : Dtype::float64;
    const Dtype computed = dtype == Dtype::float32 ? dtype : Dtype::float64;
    const Array weights = backend::allocate_beside(tensor, computed, tensor.nnz(), 1, "the result");
    const bool may_round = is_integer(tensor.dtype()) && itemsize(tensor.dtype()) == 8;
    const Tensor scores =
        may_round && tensor.nnz() > 0 ? below_their_peaks(tensor, axis) : astype(tensor, computed);
    softmax_into(scores, axis, scores.data(), writable(weights));
    return astype(backend::with_entry_values(scores, weights, zero_of(computed)), dtype);
  });
}

}  // namespace fibril
