#include <fibril/create.h>
#include <fibril/indexing.h>

#include "backend/backend.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "core/listing.h"
#include "core/shape.h"
#include "ops/excerpt.h"
#include "ops/fill.h"
#include "ops/key.h"
#include "ops/relayout.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

Tensor index_array(ArrayView indices, const Shape& shape) {
  require_integers(indices, "indices");
  const Dtype dtype = indices.size() == 0 ? Dtype::int64 : indices.dtype();
  return dense_tensor(backend::cast_array(indices, dtype), shape, zero_of(dtype));
}

Key key_of(const Tensor& tensor, const std::vector<Index>& indices, bool is_grid) {
  const auto is_array = [](const Index& one) { return std::holds_alternative<ArrayView>(one); };
  std::vector<KeyItem> items;
  auto arrays_left = std::ranges::count_if(indices, is_array);
  const auto first_array = std::ranges::find_if(indices, is_array);
  for (const Index& index : indices) {
    if (const auto* array = std::get_if<ArrayView>(&index)) {
      if (const auto count = std::get<ArrayView>(*first_array).size();
          !is_grid && count != array->size()) {
        throw OutOfRange("arrays of ", count, " and ", array->size(),
                         " indices cannot be paired up");
      }
      Shape shape(is_grid ? arrays_left-- : 1, 1);
      shape[0] = array->size();
      items.emplace_back(index_array(*array, shape));
    } else if (const auto* slice = std::get_if<Slice>(&index)) {
      items.emplace_back(*slice);
    } else {
      items.emplace_back(std::get<std::int64_t>(index));
    }
  }
  return {tensor.shape(), items, true};
}

Scalar read_cell(const Tensor& tensor, std::span<const std::int64_t> cell) {
  const TensorState& state = TensorState::of(tensor);
  const Array& values = state.storage().values();
  const std::int64_t slot = backend::find_slot(tensor, cell.data());
  if (slot < 0) return state.fill;
  return visit_dtype(values.dtype(), [&]<class T>() { return Scalar(elements<T>(values)[slot]); });
}

[[gnu::noinline]] Scalar read_mapped_cell(const Tensor& tensor,
                                          std::span<const std::int64_t> cell) {
  Region region(tensor.shape());
  for (int axis = 0; axis < tensor.ndim(); ++axis) region.fix(axis, cell[axis]);
  return read_cell(excerpt_for(tensor, region), cell);
}

/// Counts negative indices from the end, and refuses a cell that cannot be read.
[[gnu::noinline]] Scalar wrap_and_read(const Tensor& tensor, std::span<const std::int64_t> cell) {
  return as_operation("at", [&] {
    const Shape& shape = tensor.shape();
    if (cell.size() != shape.size()) {
      throw OutOfRange("cell ", Shape(cell.begin(), cell.end()),
                       " needs one index for each axis of shape ", shape);
    }
    std::array<std::int64_t, max_rank> wrapped;
    for (int axis = 0; axis < tensor.ndim(); ++axis)
      wrapped[axis] = wrap_index(cell[axis], shape[axis], axis);
    const auto inside = std::span(wrapped).first(cell.size());
    return is_on_gpu(tensor) ? backend::fetch_cell(tensor, inside) : at(tensor, inside);
  });
}

}  // namespace

Tensor get(const Tensor& tensor, const Key& key, const std::optional<Format>& format) {
  Layout target = format ? Layout(key.shape, *format) : kept_layout({&tensor, 1}, key.shape);
  if (cell_count(key.shape) == 0) {
    return backend::beside(tensor, full(key.shape, tensor.fill_value(), {{}, target.format()}));
  }
  const Tensor source = excerpt_for(tensor, key.region);
  if (key.keeps_order()) return backend::select(source, key.region, std::move(target));
  const Tensor split = backend::select(source, key.region, {key.split, Format()});
  return relayout(transpose(split, key.order), std::move(target));
}

Scalar at(const Tensor& tensor, std::span<const std::int64_t> cell) {
  const TensorState& state = TensorState::of(tensor);
  const Device device = state.unchecked_storage.values().device();
  const auto is_inside = [](std::uint64_t index, std::uint64_t extent) { return index < extent; };
  if (device != Device::cpu || !std::ranges::equal(cell, state.layout.shape(), is_inside))
      [[unlikely]] {
    return wrap_and_read(tensor, cell);
  }
  return state.mapped ? read_mapped_cell(tensor, cell) : read_cell(tensor, cell);
}

Scalar at(const Tensor& tensor, const std::vector<std::int64_t>& cell) {
  return at(tensor, std::span(cell));
}

Tensor index(const Tensor& tensor, const std::vector<Index>& indices,
             const LayoutOptions& options) {
  return as_operation("index",
                      [&] { return get(tensor, key_of(tensor, indices, false), options.format); });
}

Tensor index_grid(const Tensor& tensor, const std::vector<Index>& indices,
                  const LayoutOptions& options) {
  return as_operation("index_grid",
                      [&] { return get(tensor, key_of(tensor, indices, true), options.format); });
}

Tensor take(const Tensor& tensor, ArrayView indices, int axis) {
  return as_operation("take", [&] {
    std::vector<KeyItem> items(normalize_axis(axis, tensor.ndim()), Slice{});
    items.emplace_back(index_array(indices, {indices.size()}));
    return get(tensor, {tensor.shape(), items});
  });
}

Tensor assign(const Tensor& tensor, const std::vector<Index>& indices, const Tensor& value) {
  return as_operation("assign", [&] { return set(tensor, key_of(tensor, indices, false), value); });
}

Tensor update(const Tensor& tensor, const std::vector<Index>& indices, Update how,
              const Tensor& value) {
  return as_operation("update",
                      [&] { return update(tensor, key_of(tensor, indices, false), how, value); });
}

Tensor assign_grid(const Tensor& tensor, const std::vector<Index>& indices, const Tensor& value) {
  return as_operation("assign_grid",
                      [&] { return set(tensor, key_of(tensor, indices, true), value); });
}

Tensor assign_where(const Tensor& tensor, const Tensor& mask, const Tensor& value) {
  return as_operation("assign_where", [&] {
    const std::array items{KeyItem(astype(mask, Dtype::bool_))};
    return set(tensor, {tensor.shape(), items}, value);
  });
}

Tensor Tensor::indexed(const std::vector<Index>& indices) const { return index(*this, indices); }

Scalar Tensor::only_cell() const {
  return as_operation("item", [&] {
    if (cell_count(shape()) != 1) {
      throw InvalidArgument("a tensor of shape ", shape(), " is not one value; use any or all");
    }
    return at(*this, Shape(shape().size(), 0));
  });
}

}  // namespace fibril
