#include "backend/arrays.h"

#include <fibril/device.h>

#include <algorithm>

#include "core/listing.h"
#include "cpu/kernels/totals.h"
#include "cpu/layout/entries/integers.h"
#include "cuda/backend.h"

namespace fibril::backend {

Array beside(const Tensor& other, const Array& array) {
  return is_on_gpu(other) && !is_on_gpu(array) ? cuda::upload(array, gpu_of(other)) : array;
}

Tensor beside(const Tensor& other, const Tensor& tensor) {
  return is_on_gpu(other) && !is_on_gpu(tensor) ? to_gpu(tensor, gpu_of(other)) : tensor;
}

Array allocate_beside(const Tensor& other, Dtype dtype, std::int64_t count, std::int64_t width,
                      std::string_view what) {
  if (is_on_gpu(other)) return cuda::allocate_on(gpu_of(other), dtype, Natural(count) * width);
  require_room(count, width * itemsize(dtype), what);
  return Buffer(dtype, count * width).array();
}

Array filled_beside(const Tensor& other, const Scalar& value, std::int64_t size) {
  return is_on_gpu(other) ? cuda::filled(value, size, gpu_of(other))
                          : cpu::filled_buffer(value, size).array();
}

Array iota_beside(const Tensor& other, std::int64_t count, std::int64_t first) {
  return is_on_gpu(other) ? cuda::iota(count, first, gpu_of(other)) : cpu::iota(count, first);
}

Array on_cpu(const Array& array) { return is_on_gpu(array) ? cuda::download(array) : array; }

Array cast_array(ArrayView from, Dtype dtype) {
  return is_on_gpu(from) ? cuda::cast_array(from, dtype) : cpu::cast_array(from, dtype);
}

Array as_dtype(const Array& from, Dtype dtype) {
  return from.dtype() == dtype ? from : cast_array(from, dtype);
}

Scalar first_of(const Array& values) {
  return is_on_gpu(values) ? cuda::fetch(values, 0) : Scalar(values.dtype(), values.data());
}

std::int64_t count_equal(const Array& values, const Scalar& value) {
  return is_on_gpu(values) ? cuda::count_equal(values, value) : cpu::count_equal(values, value);
}

bool holds_fill(const Array& values, const Scalar& fill) {
  return is_on_gpu(values) ? cuda::count_equal(values, fill) > 0 : cpu::holds_fill(values, fill);
}

bool is_uniform(const Array& values) {
  return is_on_gpu(values) ? cuda::is_uniform(values) : cpu::is_uniform(values);
}

Scalar guess_majority(const Array& values) {
  constexpr std::int64_t samples = 255;
  if (values.size() <= samples) return majority_candidate(on_cpu(values), 1, {});
  const Array places = random_integers(0, values.size(), samples);
  const Array index =
      is_on_gpu(values) ? cuda::upload(places, cuda::gpu_at(values.address())) : places;
  return majority_candidate(on_cpu(backend::pick(values, index)), 1, {});
}

Array where_true(const Array& flags) {
  return is_on_gpu(flags) ? cuda::where_true(flags) : cpu::where_true(flags);
}

Array pick(const Array& from, const Array& index) {
  return is_on_gpu(from) ? cuda::pick(from, index) : cpu::pick(from, index);
}

std::vector<Array> pick(std::vector<Array> columns, const Array& index) {
  for (Array& column : columns) column = pick(column, index);
  return columns;
}

std::vector<Array> unravel(const Array& positions, const Shape& shape) {
  return is_on_gpu(positions) ? cuda::unravel(positions, shape) : cpu::unravel(positions, shape);
}

Array wrap_indices(ArrayView indices, std::int64_t extent, int axis) {
  if (!is_on_gpu(indices)) return cpu::wrap_indices(indices, extent, axis);
  require_integers(indices, "indices");
  return cuda::wrap_indices(indices, extent, axis);
}

Array evaluate(Unary function, const Array& values) {
  return is_on_gpu(values) ? cuda::evaluate(function, values) : cpu::evaluate(function, values);
}

Array evaluate(const BinaryKernel& kernel, const Array& left, const Array& right) {
  return is_on_gpu(left) || is_on_gpu(right) ? cuda::evaluate(kernel, left, right)
                                             : kernel(left, right);
}

Array select(const Array& condition, const Array& x, const Array& y, Dtype dtype) {
  return is_on_gpu(condition) || is_on_gpu(x) || is_on_gpu(y) ? cuda::select(condition, x, y, dtype)
                                                              : cpu::select(condition, x, y, dtype);
}

void write_sums(const Array& sums, Dtype wide, const Destination& result) {
  const Array own = cast_array(sums, wide);
  is_on_gpu(own) ? cuda::write_sums(own, result) : cpu::write_sums(writable(own), result, 0);
}

}  // namespace fibril::backend
