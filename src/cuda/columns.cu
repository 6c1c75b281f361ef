#include <array>
#include <cstring>

#include "core/buffer.h"
#include "core/shape.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {
namespace {

/// A gather for fixed element and index widths. Sorts and selections spend much of their time here.
/// With fixed widths a thread needs few registers, so many loads can be in flight.
template <class Element, class Index>
void gather_as(const Array& from, const Array& index, const Array& to) {
  const auto* in = address_as<const Element>(from);
  const auto* source = address_as<const Index>(index);
  auto* out = address_as<Element>(to);
  for_each_batch(index.size(), [=] FIBRIL_KERNEL(const Indices& at) {
    const Batch<Element> found = each([&](int k) { return in[source[at[k]]]; });
    for (int k = 0; k < batch_size; ++k) out[at[k]] = found[k];
  });
}

template <class Index>
void gather_by(const Array& from, const Array& index, const Array& to) {
  switch (itemsize(from.dtype())) {
    case 1: return gather_as<std::uint8_t, Index>(from, index, to);
    case 2: return gather_as<std::uint16_t, Index>(from, index, to);
    case 4: return gather_as<std::uint32_t, Index>(from, index, to);
    case 8: return gather_as<std::uint64_t, Index>(from, index, to);
    default: return gather_as<Pattern, Index>(from, index, to);
  }
}

struct Weighted {
  Column column;
  std::int64_t weight = 0;
};

}  // namespace

Bits::Bits(ArrayView array) : words_(itemsize(array.dtype()) > 8 ? 2 : 1) {
  const Dtype word = index_dtype_of_width(itemsize(array.dtype()) / words_);
  column_ = borrow({word, array.address(), 0, 1, Device::cuda});
}

Pattern pattern_of(const Scalar& value) {
  Pattern pattern{};
  std::memcpy(pattern.data(), value.data(), itemsize(value.dtype()));
  return pattern;
}

Array upload(const Array& array, std::optional<int> gpu) {
  const Call call(gpu);
  const Array copy = allocate(array.dtype(), array.size());
  copy_from_host(address_as<void>(copy), array.data(), array.nbytes());
  return copy;
}

Array download(const Array& array) {
  const Call call(array);
  const Buffer copy(array.dtype(), array.size());
  copy_to_host(copy.at(0), array.address(), array.nbytes());
  return copy.array();
}

Scalar fetch(ArrayView array, std::int64_t index) {
  const Call call(array);
  const int width = itemsize(array.dtype());
  std::array<std::byte, 16> element{};
  copy_to_host(element.data(), address_as<std::byte>(array) + (index * array.stride() * width),
               width);
  return {array.dtype(), element.data()};
}

std::int64_t fetch_index(const Array& indices, std::int64_t index) {
  return fetch(indices, index).to(Dtype::int64).as<std::int64_t>();
}

Array gather(const Array& from, const Array& index) {
  if (!index) return from;
  const Array gathered = allocate(from.dtype(), index.size());
  if (itemsize(index.dtype()) == 8) {
    gather_by<std::int64_t>(from, index, gathered);
  } else {
    gather_by<std::int32_t>(from, convert_indices(index, Dtype::int32), gathered);
  }
  return gathered;
}

Array pick(const Array& from, const Array& index) {
  const Call call(from, index);
  return gather(from, index);
}

void scatter(const Array& from, const Array& index, ArrayView to) {
  const Bits in(from);
  const Bits out(to);
  const Column place(index);
  for_each_index(from.size(), [=] FIBRIL_KERNEL(std::int64_t i) { in.copy(i, out, place[i]); });
}

Array convert_indices(const Array& indices, Dtype dtype) {
  if (indices.dtype() == dtype) return indices;
  const Array converted = allocate(dtype, indices.size());
  const Column in(indices);
  const Column out(converted);
  for_each_batch(indices.size(), [=] FIBRIL_KERNEL(const Indices& at) { out.set(at, in[at]); });
  return converted;
}

Array counting(std::int64_t count) {
  const Array numbers = allocate(index_dtype(count), count);
  write_shifted({}, 0, numbers);
  return numbers;
}

Array iota(std::int64_t count, std::int64_t first, int gpu) {
  const Call call(gpu);
  const Array numbers = allocate(Dtype::int64, count);
  write_shifted({}, first, numbers);
  return numbers;
}

void write_shifted(const Array& from, std::int64_t shift, const Array& to) {
  const Column in(from);
  const Column out(to);
  for_each_index(to.size(), [=] FIBRIL_KERNEL(std::int64_t i) { out.set(i, in[i] + shift); });
}

Array zero_indices(std::int64_t count) {
  const Array indices = allocate(Dtype::int32, count);
  clear(indices);
  return indices;
}

Array weighted_sum(std::span<const Array> columns, const Shape& weights, std::int64_t count) {
  Table<Weighted, max_rank> terms;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (weights[c] != 0) terms.push_back({columns[c], weights[c]});
  }
  const auto unit = std::ranges::find(weights, 1);
  if (terms.size() == 1 && unit != weights.end()) return columns[unit - weights.begin()];
  const Array sums = allocate(Dtype::int64, count);
  auto* out = address_as<std::int64_t>(sums);
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    std::int64_t sum = 0;
    for (int c = 0; c < terms.size(); ++c) sum += terms[c].column[i] * terms[c].weight;
    out[i] = sum;
  });
  return sums;
}

std::vector<Array> unravel(const Array& positions, const Shape& shape) {
  const Call call(positions);
  if (positions.size() == 0) return std::vector(shape.size(), positions);
  const Layout flat({merged_extent(shape)}, Format());
  const Remap remap = plan_remap(flat, {shape, Format()}, Order::row_major);
  return remapped({{positions}, positions}, remap).columns;
}

}  // namespace fibril::cuda
