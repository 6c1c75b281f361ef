// Parsing the key in `tensor[key]`. The usual kinds of index are read here. The package's
// `Tensor._as_index` converts any other kind to an integer or a tensor.
#include "bindings.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "numpy.h"
#include "ops/key.h"

namespace fibril::python {
namespace {

class PythonKey {
 public:
  PythonKey(nb::handle tensor, nb::handle key) {
    if (!nb::isinstance<nb::tuple>(key)) {
      add(tensor, key);
      return;
    }
    items_.reserve(nb::len(key));
    for (const nb::handle item : nb::borrow<nb::tuple>(key)) add(tensor, item);
  }

  const std::vector<KeyItem>& items() const { return items_; }

  /// The cell that the key names, if the key has one integer for each axis.
  std::optional<Shape> cell(int rank) const {
    if (std::ssize(items_) != rank) return std::nullopt;
    Shape cell;
    for (const KeyItem& item : items_) {
      if (!std::holds_alternative<std::int64_t>(item)) return std::nullopt;
      cell.push_back(std::get<std::int64_t>(item));
    }
    return cell;
  }

 private:
  void add(nb::handle tensor, nb::handle item) {
    if (try_add(item)) return;
    const nb::object converted = tensor.attr("_as_index")(item);
    if (nb::isinstance<Tensor>(converted)) {
      items_.emplace_back(nb::cast<Tensor>(converted));
    } else {
      items_.emplace_back(nb::cast<std::int64_t>(converted));
    }
  }

  bool try_add(nb::handle item) {
    if (std::int64_t number = 0; PyLong_CheckExact(item.ptr()) && nb::try_cast(item, number)) {
      items_.emplace_back(number);
    } else if (nb::isinstance<nb::slice>(item)) {
      std::array<Py_ssize_t, 3> ends{};  // Python clips them to what the type holds.
      if (PySlice_Unpack(item.ptr(), &ends[0], &ends[1], &ends[2]) != 0) throw nb::python_error();
      items_.emplace_back(Slice{ends[0], ends[1], ends[2]});
    } else if (item.is_none()) {
      items_.emplace_back(NewAxis{});
    } else if (item.is(nb::ellipsis())) {
      items_.emplace_back(Ellipsis{});
    } else {
      std::optional<PlainArray> array = PlainArray::of(item);
      const bool is_mask = array && array->dtype() == Dtype::bool_ && array->shape().size() == 1;
      if (!is_mask && (!array || !is_integer(array->dtype()) || array->shape().empty()))
        return false;
      items_.emplace_back(arrays_.emplace_back(*std::move(array)).tensor());
    }
    return true;
  }

  std::vector<KeyItem> items_;
  std::vector<PlainArray> arrays_;
};

nb::any get_item(nb::pointer_and_handle<Tensor> self, nb::handle index) {
  const Tensor& tensor = *self.p;
  const PythonKey key(self.h, index);
  if (const auto cell = key.cell(tensor.ndim())) return anything(to_numpy(at(tensor, *cell)));
  return anything(nb::cast(unlocked([&] {
    return as_operation("index", [&] { return get(tensor, {tensor.shape(), key.items()}); });
  })));
}

/// `shape` is that of the caller's value, which may repeat the cells of `value`.
Tensor set_item(nb::pointer_and_handle<Tensor> self, nb::handle index, const Tensor& value,
                const Shape& shape) {
  const Tensor& tensor = *self.p;
  const PythonKey given(self.h, index);
  return unlocked([&] {
    return as_operation("assign", [&] {
      const Key key(tensor.shape(), given.items());
      key.shape_of_value(shape);
      return set(tensor, key, value);
    });
  });
}

Tensor update_item(nb::pointer_and_handle<Tensor> self, nb::handle index, Update how,
                   const Tensor& value) {
  const Tensor& tensor = *self.p;
  const PythonKey key(self.h, index);
  return unlocked([&] {
    return as_operation("update",
                        [&] { return update(tensor, {tensor.shape(), key.items()}, how, value); });
  });
}

}  // namespace

void bind_keys(nb::module_& module, TensorClass& tensor) {
  tensor.def("__getitem__", &get_item, "key"_a.none());
  module.def("assign", &set_item, "tensor"_a, "key"_a.none(), "value"_a, "shape"_a);
  nb::enum_<Update>(module, "Update")
      .value("add", Update::add)
      .value("multiply", Update::multiply)
      .value("min", Update::min)
      .value("max", Update::max);
  module.def("update", &update_item, "tensor"_a, "key"_a.none(), "how"_a, "value"_a);
}

}  // namespace fibril::python
