#include "core/dtype.h"

#include <algorithm>
#include <array>

#include "core/errors.h"

namespace fibril {
namespace {

constexpr std::array<std::string_view, 15> names{
    "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
    "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};

}  // namespace

int itemsize(Dtype dtype) {
  return visit_dtype(dtype, []<class T>() { return int{sizeof(T)}; });
}

std::string_view to_string(Dtype dtype) { return names.at(static_cast<std::size_t>(dtype)); }

std::optional<Dtype> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Dtype>(found - names.begin());
}

void detail::require_dtype(Dtype actual, Dtype requested) {
  if (actual != requested) {
    throw InvalidArgument("the elements are ", actual, ", and cannot be read as ", requested);
  }
}

}  // namespace fibril
