#include <cstring>

#include "core/buffer.h"
#include "core/numbers.h"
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

FIBRIL_KERNEL Batch<bool> differ(Dtype dtype, const void* values, const Indices& at,
                                 const Pattern& fill) {
  Batch<bool> different{};
  visit_element(dtype, [&]<class T>(T empty) {
    std::memcpy(static_cast<void*>(&empty), fill.data(), sizeof empty);
    const Batch<T> given = each([&](int k) { return static_cast<const T*>(values)[at[k]]; });
    different = each([&](int k) { return !is_same_value(given[k], empty); });
  });
  return different;
}

}  // namespace

Array cast_array(ArrayView from, Dtype dtype) {
  const Call call(from);
  const Array copy = allocate(dtype, from.size());
  const Dtype given = from.dtype();
  const std::int64_t stride = from.stride();
  if (given == dtype) {
    const Bits in(from);
    const Bits out(copy);
    for_each_batch(from.size(), [=] FIBRIL_KERNEL(const Indices& at) {
      in.copy(each([&](int k) { return at[k] * stride; }), out, at);
    });
    return copy;
  }
  const void* in = from.address();
  void* out = address_as<void>(copy);
  for_each_index(from.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    cast_element(given, in, i * stride, dtype, out, i);
  });
  return copy;
}

Array as_contiguous(ArrayView from, Dtype dtype) {
  return from.stride() == 1 && from.dtype() == dtype ? borrow(from) : cast_array(from, dtype);
}

Array flag_non_fills(const Array& values, const Scalar& fill) {
  const Array flags = allocate(Dtype::bool_, values.size());
  const Dtype dtype = values.dtype();
  const void* in = values.address();
  const Pattern empty = pattern_of(fill);
  const Column out(flags);
  for_each_batch(values.size(), [=] FIBRIL_KERNEL(const Indices& at) {
    out.set(at, differ(dtype, in, at, empty));
  });
  return flags;
}

std::int64_t count_equal(const Array& values, const Scalar& value) {
  const Call call(values);
  return values.size() - Marks(flag_non_fills(values, value)).count();
}

Array where_true(const Array& flags) {
  const Call call(flags);
  return convert_indices(list_flags(flag_non_fills(flags, false)), Dtype::int64);
}

bool is_uniform(const Array& values) {
  const Call call(values);
  const Findings findings(1);
  std::int64_t* varies = findings[0];
  const Bits in(values);
  for_each_index(values.size(),
                 [=] FIBRIL_KERNEL(std::int64_t i) { raise_to(varies, !in.are_same(0, i)); });
  return findings.read()[0] == 0;
}

Array allocate_on(int gpu, Dtype dtype, const Natural& size) {
  const Call call(gpu);
  return allocate(dtype, size);
}

Array filled(const Scalar& value, std::int64_t size, int gpu) {
  const Call call(gpu);
  const Array values = allocate(value.dtype(), size);
  fill_all(value, values);
  return values;
}

void fill_all(const Scalar& value, ArrayView to) {
  const Pattern pattern = pattern_of(value);
  if (pattern == Pattern{}) return clear(to);
  const Bits out(to);
  for_each_index(to.size(), [=] FIBRIL_KERNEL(std::int64_t i) { out.set(i, pattern); });
}

}  // namespace fibril::cuda
