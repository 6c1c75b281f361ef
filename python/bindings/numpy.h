// NumPy's arrays, scalars and dtypes, with no call into the package.
#pragma once

#include <optional>
#include <span>

#include "bindings.h"

namespace fibril::python {

nb::dlpack::dtype dlpack_dtype(Dtype dtype);
std::optional<Dtype> dtype_of_dlpack(nb::dlpack::dtype dtype);

using ShapeTuple = nb::typed<nb::tuple, int, nb::ellipsis>;
ShapeTuple tuple_of(std::span<const std::int64_t> shape);

nb::object to_numpy(Dtype dtype);
nb::object to_numpy(const Scalar& value);
/// The result keeps `array` alive. Only an array that nothing else shares may be writable.
nb::object to_numpy(const Array& array, std::span<const std::int64_t> shape, bool writable);

bool is_numpy_scalar(nb::handle object);

/// Whether the object is exactly a NumPy array, and not of a subclass.
bool is_numpy_array(nb::handle object);

/// An array of the caller's that needs no conversion, for the length of one call.
class PlainArray {
 public:
  /// Returns nothing unless the object is exactly a NumPy array that is contiguous, aligned and of
  /// a supported dtype. Booleans must be the bytes 0 and 1, which NumPy does not require.
  static std::optional<PlainArray> of(nb::handle object);

  /// Like `of`, but a strided array is copied. An array that repeats its cells, as one from
  /// `np.broadcast_to` does, may be far too large for that, and gives nothing.
  static std::optional<PlainArray> of_any_strides(nb::handle object);

  Dtype dtype() const { return dtype_; }
  std::span<const std::int64_t> shape() const { return {array_.shape_ptr(), array_.ndim()}; }
  bool is_row_major() const { return is_row_major_; }
  Array cells() const;
  Tensor tensor() const;
  View view() const;

 private:
  nb::ndarray<nb::ro, nb::device::cpu> array_;
  Dtype dtype_{};
  bool is_row_major_ = true;
};

}  // namespace fibril::python
