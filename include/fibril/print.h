// Writing tensors, formats, dtypes and scalars to a stream.
#pragma once

#include <fibril/tensor.h>

#include <concepts>
#include <ostream>
#include <string>

#pragma GCC visibility push(default)
namespace fibril {

/// One line that describes the tensor, without its entries.
std::string to_string(const Tensor& tensor);

/// The stream operators are templates, so that a program's own `operator<<` for one of the types
/// still wins.
template <class T>
  requires std::same_as<T, Tensor> || std::same_as<T, Dtype>
std::ostream& operator<<(std::ostream& stream, const T& item) {
  return stream << to_string(item);
}

template <class T>
  requires std::same_as<T, Format> || std::same_as<T, Scalar>
std::ostream& operator<<(std::ostream& stream, const T& item) {
  return stream << item.to_string();
}

}  // namespace fibril
#pragma GCC visibility pop
