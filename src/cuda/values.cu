#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {
namespace {

FIBRIL_KERNEL void cast_element(Dtype from, const void* in, std::int64_t i, Dtype to, void* out,
                                std::int64_t j) {
  visit_element(from, [&](auto source) {
    source = static_cast<const decltype(source)*>(in)[i];
    visit_element(to, [&](auto target) {
      static_cast<decltype(target)*>(out)[j] = cast<decltype(target)>(source);
    });
  });
}

FIBRIL_KERNEL bool differs(Dtype dtype, const void* values, std::int64_t i, const void* fill) {
  bool same = false;
  visit_element(dtype, [&](auto value) {
    value = static_cast<const decltype(value)*>(values)[i];
    const auto empty = *static_cast<const decltype(value)*>(fill);
    same = value == empty || (is_nan(value) && is_nan(empty));
  });
  return !same;
}

Array upload_scalar(const Scalar& value) { return upload({value.dtype(), value.data(), 1}); }

void copy_elements(ArrayView from, std::int64_t stride, ArrayView to) {
  const Bits in(from);
  const Bits out(to);
  for_each_index(to.size(), [=] FIBRIL_KERNEL(std::int64_t i) { in.copy(i * stride, out, i); });
}

}  // namespace

Array cast_array(ArrayView from, Dtype dtype) {
  const Array copy = allocate(dtype, from.size());
  const Dtype given = from.dtype();
  const std::int64_t stride = from.stride();
  if (given == dtype) {
    copy_elements(from, stride, copy);
    return copy;
  }
  const void* in = from.address();
  void* out = elements<void>(copy);
  for_each_index(from.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    cast_element(given, in, i * stride, dtype, out, i);
  });
  return copy;
}

Array flag_non_fills(const Array& values, const Scalar& fill) {
  const Array flags = allocate(Dtype::uint8, values.size());
  const Array empty = upload_scalar(fill);
  const Dtype dtype = values.dtype();
  const void* in = values.address();
  const void* compared = empty.address();
  auto* out = elements<std::uint8_t>(flags);
  for_each_index(values.size(),
                 [=] FIBRIL_KERNEL(std::int64_t i) { out[i] = differs(dtype, in, i, compared); });
  return flags;
}

void fill_all(const Scalar& value, ArrayView to) {
  const std::span bytes(static_cast<const std::byte*>(value.data()), itemsize(value.dtype()));
  if (std::ranges::count(bytes, std::byte{0}) == std::ssize(bytes)) return clear(to);
  copy_elements(upload_scalar(value), 0, to);
}

}  // namespace fibril::cuda
