// std::from_chars, also where the standard library lacks it for floats, as macOS's does.
#pragma once

#include <charconv>
#include <concepts>

namespace fibril::platform {

/// Parses as std::from_chars does, but through the C library, which is several times slower.
std::from_chars_result from_chars_slowly(const char* first, const char* last, float& value);
std::from_chars_result from_chars_slowly(const char* first, const char* last, double& value);

template <class T, class... Base>
std::from_chars_result from_chars(const char* first, const char* last, T& value, Base... base) {
#ifndef __cpp_lib_to_chars
  if constexpr (std::floating_point<T>) {
    return from_chars_slowly(first, last, value);
  } else
#endif
  {
    return std::from_chars(first, last, value, base...);
  }
}

}  // namespace fibril::platform
