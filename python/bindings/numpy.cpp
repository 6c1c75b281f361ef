#include "numpy.h"

#include <array>
#include <atomic>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/tensor.h"
#include "cpu/simd/columns.h"
#include "ops/fill.h"

namespace fibril::python {
namespace {

constexpr int dtype_count = static_cast<int>(Dtype::complex128) + 1;

/// An object that is found on first use, and never released. Threads that race to find it each get
/// an equal object. A lock would not do, since an import may wait for a thread that wants the lock.
class Cached {
 public:
  template <class Find>
  nb::handle get(Find find) {
    PyObject* known = object_.load(std::memory_order_acquire);
    if (known == nullptr) {
      known = nb::object(find()).release().ptr();
      object_.store(known, std::memory_order_release);
    }
    return known;
  }

  nb::handle get(const char* module, const char* name) {
    return get([&] { return nb::getattr(nb::module_::import_(module), name); });
  }

 private:
  std::atomic<PyObject*> object_ = nullptr;
};

template <class Access>
nb::object exported(const Array& array, std::span<const std::int64_t> shape, Dtype dtype) {
  std::array<std::size_t, max_rank> extents;
  std::ranges::copy(shape, extents.begin());
  const nb::capsule owner(new Array(array),
                          [](void* held) noexcept { delete static_cast<Array*>(held); });
  return Access(const_cast<void*>(array.data()), shape.size(), extents.data(), owner, nullptr,
                dlpack_dtype(dtype))
      .cast();
}

/// Up to this size, a copy costs less than handing memory over.
constexpr std::int64_t most_copied_bytes = 8192;

nb::object copied(const Array& array, std::span<const std::int64_t> shape) {
  static Cached empty;
  nb::object result = empty.get("numpy", "empty")(tuple_of(shape), to_numpy(array.dtype()));
  Py_buffer cells;
  if (PyObject_GetBuffer(result.ptr(), &cells, PyBUF_WRITABLE) != 0) throw nb::python_error();
  std::copy_n(static_cast<const char*>(array.data()), array.nbytes(),
              static_cast<char*>(cells.buf));
  PyBuffer_Release(&cells);
  return result;
}

template <class Strided>
bool is_contiguous(const Strided& array, bool row_major) {
  std::int64_t step = 1;
  for (std::size_t k = 0; k < array.ndim(); ++k) {
    const std::size_t axis = row_major ? array.ndim() - 1 - k : k;
    if (array.shape(axis) > 1 && array.stride(axis) != step) return false;
    step *= static_cast<std::int64_t>(array.shape(axis));
  }
  return true;
}

}  // namespace

nb::dlpack::dtype dlpack_dtype(Dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = is_unsigned(dtype) ? Code::UInt : Code::Int;
  if (dtype == Dtype::bool_) code = Code::Bool;
  if (is_inexact(dtype)) code = is_complex(dtype) ? Code::Complex : Code::Float;
  if (dtype == Dtype::bfloat16) code = Code::Bfloat;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

std::optional<Dtype> dtype_of_dlpack(nb::dlpack::dtype dtype) {
  for (int code = dtype_count; code-- > 0;) {
    if (dlpack_dtype(static_cast<Dtype>(code)) == dtype) return static_cast<Dtype>(code);
  }
  return std::nullopt;
}

ShapeTuple tuple_of(std::span<const std::int64_t> shape) {
  auto tuple = nb::steal<ShapeTuple>(PyTuple_New(std::ssize(shape)));
  if (!tuple.is_valid()) throw nb::python_error();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    PyTuple_SET_ITEM(tuple.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  }
  return tuple;
}

nb::object to_numpy(Dtype dtype) {
  static std::array<Cached, dtype_count> known;
  static Cached named;
  const auto find = [&] { return named.get("fibril._adapt.arrays", "as_dtype")(to_string(dtype)); };
  return nb::borrow(known.at(static_cast<std::size_t>(dtype)).get(find));
}

nb::object to_numpy(const Scalar& value) {
  if (value.dtype() == Dtype::float64)
    return to_numpy(value.dtype()).attr("type")(value.as<double>());
  return to_numpy(borrow({value.dtype(), value.data(), 1}), {}, false)[nb::tuple()];
}

nb::object to_numpy(const Array& array, std::span<const std::int64_t> shape, bool writable) {
  if (writable && array.nbytes() <= most_copied_bytes) return copied(array, shape);
  // NumPy itself does not know bfloat16, which therefore travels as integers.
  const Dtype dtype = array.dtype() == Dtype::bfloat16 ? Dtype::uint16 : array.dtype();
  nb::object result = writable ? exported<nb::ndarray<nb::numpy>>(array, shape, dtype)
                               : exported<nb::ndarray<nb::numpy, nb::ro>>(array, shape, dtype);
  // 64-bit integers arrive as `long long`, which equals NumPy's int64 but is another type.
  const bool is_right = dtype == array.dtype() && dtype != Dtype::int64 && dtype != Dtype::uint64;
  return is_right ? result : result.attr("view")(to_numpy(array.dtype()));
}

bool is_numpy_scalar(nb::handle object) {
  static Cached generic;
  return nb::isinstance(object, generic.get("numpy", "generic"));
}

bool is_numpy_array(nb::handle object) {
  static Cached ndarray;
  return object.type().is(ndarray.get("numpy", "ndarray"));
}

std::optional<PlainArray> PlainArray::of(nb::handle object) {
  PlainArray plain;
  if (!is_numpy_array(object) || !nb::try_cast(object, plain.array_, false)) {
    return std::nullopt;
  }
  const std::optional<Dtype> dtype = dtype_of_dlpack(plain.array_.dtype());
  plain.is_row_major_ = is_contiguous(plain.array_, true);
  if (!dtype || !(plain.is_row_major_ || is_contiguous(plain.array_, false)) ||
      reinterpret_cast<std::uintptr_t>(plain.array_.data()) % itemsize(real_dtype(*dtype)) != 0) {
    return std::nullopt;
  }
  if (dtype == Dtype::bool_) {
    const auto* bytes = static_cast<const std::uint8_t*>(plain.array_.data());
    if (!cpu::are_flags(bytes, static_cast<std::int64_t>(plain.array_.size()))) return std::nullopt;
  }
  plain.dtype_ = *dtype;
  return plain;
}

std::optional<PlainArray> PlainArray::of_any_strides(nb::handle object) {
  if (auto plain = of(object); plain || !is_numpy_array(object)) return plain;
  const auto strides = nb::cast<Shape>(object.attr("strides"));
  return std::ranges::count(strides, 0) > 0 ? std::nullopt : of(object.attr("copy")());
}

Array PlainArray::cells() const {
  return borrow({dtype_, array_.data(), static_cast<std::int64_t>(array_.size())});
}

Tensor PlainArray::tensor() const {
  return dense_tensor(cells(), {shape().begin(), shape().end()}, zero_of(dtype_),
                      is_row_major_ ? Order::row_major : Order::column_major);
}

View PlainArray::view() const { return {cells(), std::make_shared<PlainArray>(*this)}; }

}  // namespace fibril::python
