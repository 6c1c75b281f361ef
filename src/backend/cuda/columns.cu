#include <array>
#include <cstring>

#include "backend/cuda/columns.cuh"
#include "core/buffer.h"

namespace fibril::cuda {

Bits::Bits(ArrayView array) : words_(itemsize(array.dtype()) > 8 ? 2 : 1) {
  const Dtype word = index_dtype_of_width(itemsize(array.dtype()) / words_);
  column_ = borrow({word, array.address(), 0, 1, Device::cuda});
}

Pattern pattern_of(const Scalar& value) {
  Pattern pattern{};
  std::memcpy(pattern.data(), value.data(), itemsize(value.dtype()));
  return pattern;
}

Scalar fetch(ArrayView array, std::int64_t index) {
  const int width = itemsize(array.dtype());
  std::array<std::byte, 16> element{};
  copy_bytes(element.data(), address_as<std::byte>(array) + (index * array.stride() * width),
             width);
  return {array.dtype(), element.data()};
}

std::int64_t fetch_index(const Array& indices, std::int64_t index) {
  return fetch(indices, index).to(Dtype::int64).as<std::int64_t>();
}

Array gather(const Array& from, const Array& index) {
  if (!index) return from;
  const Array gathered = allocate(from.dtype(), index.size());
  const Bits in(from);
  const Bits out(gathered);
  const Column source(index);
  for_each_batch(index.size(),
                 [=] FIBRIL_KERNEL(const Indices& at) { in.copy(source[at], out, at); });
  return gathered;
}

Array convert_indices(const Array& indices, Dtype dtype) {
  if (indices.dtype() == dtype) return indices;
  const Array converted = allocate(dtype, indices.size());
  const Column in(indices);
  const Column out(converted);
  for_each_batch(indices.size(), [=] FIBRIL_KERNEL(const Indices& at) { out.set(at, in[at]); });
  return converted;
}

Array iota(std::int64_t count) {
  const Array numbers = allocate(index_dtype(count), count);
  const Column out(numbers);
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) { out.set(i, i); });
  return numbers;
}

}  // namespace fibril::cuda
