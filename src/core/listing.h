// Entries as a user lists them: the checks and rules that every back end shares.
#pragma once

#include <fibril/create.h>

#include <span>
#include <string_view>

#include "core/numbers.h"

namespace fibril {

/// Throws unless the array holds integers or nothing. `name` is what the error message calls the
/// array.
void require_integers(ArrayView array, std::string_view name);

/// Throws unless there is one integer array per axis, as long as the values and on their device.
void check_lists(std::span<const ArrayView> coords, ArrayView values, const Shape& shape);

[[noreturn]] void refuse_coordinate(std::int64_t entry, const Scalar& coordinate, std::size_t axis,
                                    const Shape& shape);

/// Throws because a pass over a caller's arrays disagrees with an earlier pass.
[[noreturn]] void refuse_changed_arrays();

/// Throws for duplicates that `combine_duplicates` could not combine.
[[noreturn]] void refuse_duplicates(Duplicates rule, std::int64_t count, const Shape& cell,
                                    Dtype dtype);

template <class T, class Part>
constexpr auto total_in_order(const T* values, std::int64_t count, Part part) {
  auto total = part(values[0]);
  for (std::int64_t i = 1; i < count; ++i) total += part(values[i]);
  return total;
}

/// Sums the values in order, in the widest type of their kind, and rounds once. Returns false if an
/// integer total does not fit `T`.
template <class T>
constexpr bool sum_in_order(const T* values, std::int64_t count, T& sum) {
  const auto total_of = [=](auto part) { return total_in_order(values, count, part); };
  if constexpr (std::integral<T>) {
    const Int128 total = total_of([](T value) { return Int128{value}; });
    sum = static_cast<T>(total);
    return std::same_as<T, bool> || sum == total;
  } else if constexpr (Complex<T>) {
    using Part = typename T::value_type;
    sum = T(cast<Part>(total_of([](T value) { return double{value.real()}; })),
            cast<Part>(total_of([](T value) { return double{value.imag()}; })));
  } else {
    sum = cast<T>(total_of([](T value) { return cast<double>(value); }));
  }
  return true;
}

/// Sums as `sum_in_order` does, divides by the count, and then rounds. An integer mean is
/// truncated.
template <class T>
constexpr T mean_in_order(const T* values, std::int64_t count) {
  const auto mean_of = [=](auto part) { return total_in_order(values, count, part) / count; };
  if constexpr (std::same_as<T, bool>) {
    return total_in_order(values, count, [](T value) { return std::int64_t{value}; }) != 0;
  } else if constexpr (std::integral<T>) {
    return static_cast<T>(mean_of([](T value) { return Int128{value}; }));
  } else if constexpr (Complex<T>) {
    using Part = typename T::value_type;
    return T(cast<Part>(mean_of([](T value) { return double{value.real()}; })),
             cast<Part>(mean_of([](T value) { return double{value.imag()}; })));
  } else {
    return cast<T>(mean_of([](T value) { return cast<double>(value); }));
  }
}

/// Combines two or more values of one cell, given in input order. False if the rule refuses them.
template <class T>
constexpr bool combine_duplicates(const T* values, std::int64_t count, Duplicates rule, T& result) {
  if (rule == Duplicates::sum) return sum_in_order(values, count, result);
  if (rule == Duplicates::mean) {
    result = mean_in_order(values, count);
    return true;
  }
  std::int64_t chosen = rule == Duplicates::last ? count - 1 : 0;
  if (rule == Duplicates::min || rule == Duplicates::max) {
    for (std::int64_t i = 1; i < count; ++i) {
      if (beats(values[i], values[chosen], rule == Duplicates::min)) chosen = i;
    }
  }
  result = values[chosen];
  return rule != Duplicates::error;
}

}  // namespace fibril
