#include "cpu/simd/values.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/numbers.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

/// Whether C++'s own conversion is NumPy's, between types that are worth a vector loop.
template <class From, class To>
constexpr bool is_plain_cast =
    sizeof(To) >= 4 && (std::floating_point<To> ? std::is_arithmetic_v<From>
                                                : std::integral<From> && std::integral<To>);

/// The type to read a T as. GCC does not vectorise a loop that reads `bool`.
template <class T>
using Readable = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

/// Both parts of a complex number are compared without a branch.
template <class T>
bool is_unequal(T a, T b) {
  if constexpr (Complex<T>) {
    return (int{a.real() != b.real()} | int{a.imag() != b.imag()}) != 0;
  } else {
    return a != b;
  }
}

/// Calls `visit.operator()<T>(differs)`, where `differs(value)` is false for the fill alone.
template <class Visit>
void visit_difference(const Scalar& fill, Visit visit) {
  visit_dtype(fill.dtype(), [&]<class Value>() {
    using T = Readable<Value>;
    const T empty = fill.as<Value>();
    if constexpr (!std::integral<T>) {
      if (is_nan(empty)) {
        return visit.template operator()<T>([=](T value) { return !is_same_value(value, empty); });
      }
    }
    visit.template operator()<T>([empty](T value) { return is_unequal(value, empty); });
  });
}

}  // namespace

void cast_elements(ArrayView from, Range range, Dtype dtype, void* to) {
  if (from.dtype() == dtype) return copy_elements(from, range, to);
  visit_dtype(from.dtype(), [&]<class From>() {
    visit_dtype(dtype, [&]<class To>() {
      const auto* in = reinterpret_cast<const From*>(address_of(from, range.begin));
      auto* out = static_cast<To*>(to);
      const std::int64_t stride = from.stride();
      if constexpr (is_plain_cast<From, To>) {
        const auto* first = reinterpret_cast<const Readable<From>*>(in);
        if (stride == 1) return vectorized([=] { std::copy_n(first, range.size(), out); });
      }
      for (std::int64_t i = 0; i < range.size(); ++i) out[i] = cast<To>(in[i * stride]);
    });
  });
}

Array cast_array(ArrayView from, Dtype dtype) {
  const Buffer to(dtype, from.size());
  for_each_part(from.size(),
                [&](Range part) { cast_elements(from, part, dtype, to.at(part.begin)); });
  return to.array();
}

Array as_dtype(const Array& from, Dtype dtype) {
  return from.dtype() == dtype ? from : cast_array(from, dtype);
}

void unflag_fills(const void* values, const Scalar& fill, std::uint8_t* flags, std::int64_t count) {
  visit_difference(fill, [&]<class T>(auto differs) {
    vectorized([=, in = static_cast<const T*>(values)] {
      for (std::int64_t i = 0; i < count; ++i)
        flags[i] &= static_cast<std::uint8_t>(differs(in[i]));
    });
  });
}

std::int64_t count_non_fills(const void* values, const Scalar& fill, std::int64_t count) {
  std::int64_t total = 0;
  visit_difference(fill, [&]<class T>(auto differs) {
    total = vectorized([=, in = static_cast<const T*>(values)] {
      // Narrow counters where they suffice, in several registers so that none waits for another.
      using Counter = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;
      constexpr int lanes = 128 / sizeof(Counter);
      std::int64_t done = 0;
      std::int64_t sum = 0;
      if (std::is_arithmetic_v<T> && count >= 4 * lanes && count / lanes <= UINT32_MAX) {
        std::array<Counter, lanes> counts{};
        for (; done + lanes <= count; done += lanes) {
          for (int k = 0; k < lanes; ++k) counts[k] += differs(in[done + k]) ? 1 : 0;
        }
        for (const Counter some : counts) sum += some;
      }
      return sum + std::count_if(in + done, in + count, differs);
    });
  });
  return total;
}

bool holds_fill(const Array& values, const Scalar& fill) {
  FillWatch watch(fill);
  for_each_part(values.size(), [&](Range part) {
    for_each_tile(
        part, [&](Range range) { watch.look_at(address_of(values, range.begin), range.size()); });
  });
  return watch.has_seen_fill();
}

std::int64_t count_equal(const Array& values, const Scalar& value) {
  return values.size() - count_non_fills(values.data(), value, values.size());
}

bool is_uniform(const Array& values) {
  return values.size() <= 1 || std::memcmp(values.data(), address_of(values, 1),
                                           values.nbytes() - itemsize(values.dtype())) == 0;
}

void fill_all(const Scalar& value, MutableArrayView to) {
  const int width = itemsize(value.dtype());
  for_each_part(to.size(), [&](Range part) {
    fill(value.data(), static_cast<std::byte*>(to.data()) + (part.begin * width), width,
         part.size());
  });
}

Buffer filled_buffer(const Scalar& value, std::int64_t size) {
  const std::span bytes(static_cast<const std::byte*>(value.data()), itemsize(value.dtype()));
  if (std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{0}; })) {
    return Buffer::zeroed(value.dtype(), size);
  }
  Buffer buffer(value.dtype(), size);
  fill_all(value, {value.dtype(), buffer.at(0), size});
  return buffer;
}

}  // namespace fibril::cpu
