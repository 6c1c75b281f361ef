#include "platform/numbers.h"

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>
#include <string_view>

#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

namespace fibril::platform {
namespace {

template <class Float>
std::from_chars_result parse_with(Float (*parse)(const char*, char**, locale_t), const char* first,
                                  const char* last, Float& value) {
  static const auto plain_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  // The C library would also take blanks, a plus sign in front, and hexadecimal digits.
  constexpr std::string_view allowed = "0123456789.eE+-infatyINFATY";
  const auto is_allowed = [&](char c) { return allowed.find(c) != std::string_view::npos; };
  const std::string text(first, std::find_if_not(first, last, is_allowed));
  char* end = nullptr;
  errno = 0;
  const Float parsed = parse(text.c_str(), &end, plain_locale);
  if (end == text.c_str() || text.starts_with('+')) return {first, std::errc::invalid_argument};
  const bool is_lost = errno == ERANGE && (parsed == 0 || std::isinf(parsed));
  if (!is_lost) value = parsed;
  return {first + (end - text.c_str()), is_lost ? std::errc::result_out_of_range : std::errc()};
}

}  // namespace

std::from_chars_result from_chars_slowly(const char* first, const char* last, float& value) {
  return parse_with(strtof_l, first, last, value);
}

std::from_chars_result from_chars_slowly(const char* first, const char* last, double& value) {
  return parse_with(strtod_l, first, last, value);
}

}  // namespace fibril::platform
