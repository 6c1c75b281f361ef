#include "core/dtype.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/errors.h"

namespace fibril {
namespace {

constexpr std::array<std::string_view, 15> names{
    "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
    "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};

}  // namespace

std::string_view to_string(Dtype dtype) { return names.at(static_cast<std::size_t>(dtype)); }

Dtype promote(Dtype a, Dtype b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == Dtype::bool_) return b;
  if (is_integer(b)) {
    if (is_unsigned(a) == is_unsigned(b)) return b;
    constexpr std::array holds_unsigned{Dtype::int16, Dtype::int32, Dtype::int64, Dtype::float64};
    return std::max(a, holds_unsigned.at(std::countr_zero<unsigned>(itemsize(b))));
  }
  // An integer needs a float of twice its size, and float16 with bfloat16 promotes to float32.
  const int needed = is_integer(a) ? 2 * itemsize(a) : std::max(itemsize(real_dtype(a)), 4);
  if (needed <= itemsize(real_dtype(b))) return b;
  if (is_complex(b)) return Dtype::complex128;
  return needed == 4 ? Dtype::float32 : Dtype::float64;
}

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
