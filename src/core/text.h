// Building messages.
#pragma once

#include <fibril/dtype.h>

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace fibril {

template <class T>
std::string text_of(const T& part) {
  if constexpr (std::convertible_to<T, std::string_view>) {
    return std::string(std::string_view(part));
  } else if constexpr (std::integral<T>) {
    return std::to_string(part);
  } else if constexpr (requires { part.to_string(); }) {
    return part.to_string();
  } else if constexpr (std::ranges::range<T>) {
    std::string items;
    for (const auto& item : part) items.append(items.empty() ? "" : ", ").append(text_of(item));
    return items.insert(0, 1, '(').append(std::ranges::size(part) == 1 ? ",)" : ")");
  } else {
    return std::string(to_string(part));
  }
}

/// Joins the parts. Ranges are written as Python tuples.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string text;
  ((text += text_of(parts)), ...);
  return text;
}

/// Lowers ASCII letters only, whatever the locale.
std::string lowercase(std::string_view text);

/// A user's text in quotes, shortened, with anything unprintable escaped.
std::string in_quotes(std::string_view text);

}  // namespace fibril
