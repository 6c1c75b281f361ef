#include <fibril/create.h>
#include <fibril/indexing.h>

#include "backend/backend.h"
#include "backend/cpu/entries/search.h"
#include "backend/cpu/simd/values.h"
#include "core/errors.h"
#include "core/listing.h"
#include "core/shape.h"
#include "ops/fill.h"
#include "ops/key.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

Tensor index_array(ArrayView indices, const Shape& shape) {
  require_integers(indices, "indices");
  const Dtype dtype = indices.size() == 0 ? Dtype::int64 : indices.dtype();
  return dense_tensor(cpu::cast_array(indices, dtype), shape, zero_of(dtype));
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

}  // namespace

Tensor get(const Tensor& tensor, const Key& key, const std::optional<Format>& format) {
  Layout target = format ? Layout(key.shape, *format) : kept_layout({&tensor, 1}, key.shape);
  if (cell_count(key.shape) == 0)
    return full(key.shape, tensor.fill_value(), {{}, target.format()});
  if (key.keeps_order()) return backend::select(tensor, key.region, std::move(target));
  const Tensor split = backend::select(tensor, key.region, {key.split, Format()});
  return relayout(transpose(split, key.order), std::move(target));
}

Scalar at(const Tensor& tensor, const std::vector<std::int64_t>& cell) {
  return as_operation("at", [&] {
    if (cell.size() != tensor.shape().size()) {
      throw OutOfRange("cell ", cell, " needs one index for each axis of shape ", tensor.shape());
    }
    detail::require_cpu(tensor.device());
    const Array& values = tensor.storage().values();
    Region region(tensor.shape());
    for (int axis = 0; axis < tensor.ndim(); ++axis) region.fix(axis, cell[axis]);
    if (values.size() == 0) return tensor.fill_value();
    const Range slot = cpu::find_slots(layout_of(tensor), levels_of(tensor), region.windows);
    return slot.size() == 0 ? tensor.fill_value()
                            : Scalar(values.dtype(), address_of(values, slot.begin));
  });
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

}  // namespace fibril
