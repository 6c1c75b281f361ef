#include "io/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "core/dtype.h"
#include "core/text.h"
#include "io/text_input.h"
#include "platform/numbers.h"

namespace fibril::io {
namespace {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view unquoted(std::string_view field) {
  const bool has_quotes = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return has_quotes ? trimmed(field.substr(1, field.size() - 2)) : field;
}

/// A number in decimal notation, exactly: plus or minus `digits` times ten to the `exponent`.
struct Decimal {
  bool negative = false;
  std::string digits;  // Without leading zeros.
  std::int64_t exponent = 0;
  bool is_plain_integer = true;

  /// The number of digits before the decimal point. For a number below 1, minus the number of zeros
  /// that follow the point.
  std::int64_t magnitude() const { return std::ssize(digits) + exponent; }
};

std::optional<Decimal> parse_decimal(std::string_view text) {
  const auto accept = [&](std::string_view any_of) {
    const bool found = !text.empty() && any_of.find(text[0]) != std::string_view::npos;
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    return digits;
  };
  Decimal number;
  number.negative = !accept("+") && accept("-");
  number.digits = take_digits();
  number.is_plain_integer = text.empty();
  if (accept(".")) {
    const std::string_view fraction = take_digits();
    number.digits += fraction;
    number.exponent = -std::ssize(fraction);
  }
  if (number.digits.empty()) return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (accept("eEdD")) {
    const bool down = !accept("+") && accept("-");
    const std::string_view digits = take_digits();
    if (digits.empty()) return std::nullopt;
    // `from_chars` leaves this value in place if the exponent is out of range.
    std::int32_t power = std::numeric_limits<std::int32_t>::max();
    std::from_chars(digits.data(), digits.data() + digits.size(), power);
    number.exponent += down ? -power : power;
  }
  return text.empty() ? std::optional(number) : std::nullopt;
}

/// The number as an integer, or nullopt if it has a fraction. Saturates far past 64 bits.
std::optional<Int128> whole_value(const Decimal& number) {
  if (number.digits.empty()) return 0;
  const auto significant = static_cast<std::int64_t>(number.digits.find_last_not_of('0')) + 1;
  if (significant > number.magnitude()) return std::nullopt;
  Int128 value = 0;
  for (std::int64_t place = 0; place < std::min<std::int64_t>(number.magnitude(), 30); ++place) {
    value = (value * 10) + (place < significant ? number.digits[place] - '0' : 0);
  }
  return number.negative ? -value : value;
}

[[noreturn]] void refuse_field(std::string_view field, std::string_view what,
                               std::string_view expected) {
  if (field.empty()) throw BadLine{cat("a ", what, " is empty")};
  if (field.find(',') != std::string_view::npos && is_digit(field.back())) {
    throw BadLine{cat(what, " ", in_quotes(field),
                      " has a comma; save numbers with a decimal point, "
                      "not a decimal comma, and with no thousands separator")};
  }
  throw BadLine{
      cat(what, " ", in_quotes(field), " is not ", expected, advice_on_colons(field).value_or(""))};
}

/// Also parses infinity and NaN, which `from_chars` reads in upper or lower case.
template <class Float>
std::optional<Float> parse_float(std::string_view field) {
  const std::optional<Decimal> number = parse_decimal(field);
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  std::string text(field);
  std::ranges::replace_if(text, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  Float value = 0;
  const auto [end, error] = platform::from_chars(text.data(), text.data() + text.size(), value);
  if (text.empty() || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range && number) {
    value = number->magnitude() > 0 ? std::numeric_limits<Float>::infinity() : 0;
    return number->negative ? -value : value;
  }
  return value;
}

template <class T>
T parse_real(std::string_view field) {
  const auto too_large = [&] {
    return BadLine{cat("value ", in_quotes(field), " does not fit ", dtype_of<T>,
                       sizeof(T) < 8 ? "; pass a wider dtype" : "")};
  };
  if constexpr (std::integral<T> && !std::same_as<T, bool>) {
    const std::optional<Decimal> number = parse_decimal(field);
    const std::optional<Int128> whole = number ? whole_value(*number) : std::nullopt;
    if (!whole && !is_number(field)) refuse_field(field, "value", "a number");
    if (!whole) refuse_field(field, "value", "an integer; pass dtype=float64 to keep it");
    if (*whole < std::numeric_limits<T>::min() || *whole > std::numeric_limits<T>::max()) {
      throw too_large();
    }
    return static_cast<T>(*whole);
  } else {
    const auto wide = parse_float<std::conditional_t<std::same_as<T, float>, float, double>>(field);
    if (!wide) refuse_field(field, "value", "a number");
    const T value = cast<T>(*wide);
    if (std::isinf(cast<double>(value)) && parse_decimal(field)) throw too_large();
    return value;
  }
}

}  // namespace

std::optional<std::string_view> comment_of(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('"')) line.remove_prefix(1);  // A spreadsheet may quote a comment.
  if (line.starts_with("//")) return line.substr(2);
  if (line.starts_with('#') || line.starts_with('%')) return line.substr(1);
  return std::nullopt;
}

char delimiter_of(std::string_view line) {
  for (const char delimiter : {';', ','}) {
    const Fields fields = split_fields(line, delimiter);
    const auto is_one_word = [](std::string_view field) {
      return std::ranges::none_of(field, is_blank);
    };
    // In "1 2 0,5" the comma is a decimal one, and gets its own error later.
    if (line.find(delimiter) != std::string_view::npos &&
        std::ranges::all_of(fields, is_one_word)) {
      return delimiter;
    }
  }
  return ' ';
}

Fields split_fields(std::string_view line, char delimiter) {
  Fields fields;
  fields.reserve(8);
  bool quoting = false;
  for (std::size_t i = 0, start = 0; i <= line.size(); ++i) {
    const bool at_end = i == line.size() || (!quoting && (line[i] == '#' || line[i] == '%') &&
                                             i > 0 && is_blank(line[i - 1]));
    if (!at_end && line[i] == '"') quoting = !quoting;
    if (at_end || (!quoting && (delimiter == ' ' ? is_blank(line[i]) : line[i] == delimiter))) {
      const std::string_view field = trimmed(line.substr(start, i - start));
      if (delimiter != ' ' || !field.empty()) fields.push_back(unquoted(field));
      start = i + 1;
    }
    if (at_end) break;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

std::optional<std::string_view> advice_on_colons(std::string_view text) {
  if (text.find("::") != std::string_view::npos) return "; replace each '::' with a space";
  if (text.find(':') == std::string_view::npos) return std::nullopt;
  return "; for svmlight, use fibril.asarray(sklearn.datasets.load_svmlight_file(path)[0])";
}

bool is_number(std::string_view field) { return parse_float<double>(field).has_value(); }

bool is_count(std::string_view field) {
  return !field.empty() && std::ranges::all_of(field, is_digit);
}

std::int64_t parse_index(std::string_view field, std::string_view what) {
  const std::optional<Decimal> number = parse_decimal(field);
  const std::optional<Int128> whole = number ? whole_value(*number) : std::nullopt;
  if (!number || !whole) refuse_field(field, what, "a whole number");
  const Int128 size = *whole < 0 ? -*whole : *whole;
  if (size > std::numeric_limits<std::int64_t>::max()) {
    throw BadLine{cat(what, " ", in_quotes(field), " is past the limit of 2^63 - 1")};
  }
  // R writes 100000 as 1e+05, which is exact. A spreadsheet's 1.23457E+11 has lost digits, and so
  // may anything that was once a double above 2^53.
  constexpr std::size_t suspicious_digits = 5;
  const bool cut_off = number->exponent > 0 && number->digits.size() >= suspicious_digits;
  if (!number->is_plain_integer && (cut_off || size >= Int128{1} << 53)) {
    throw BadLine{
        cat(what, " ", in_quotes(field), " may have been rounded; save it as an integer")};
  }
  return static_cast<std::int64_t>(*whole);
}

std::int64_t parse_size(std::string_view field) {
  const std::int64_t size = parse_index(field, "size");
  if (size < 0) throw BadLine{cat("size ", size, " is negative")};
  return size;
}

Scalar parse_value(std::span<const std::string_view> fields, Dtype dtype) {
  return visit_dtype(dtype, [&]<class T>() -> Scalar {
    if constexpr (Complex<T>) {
      using Part = typename T::value_type;
      return T(parse_real<Part>(fields[0]), fields.size() > 1 ? parse_real<Part>(fields[1]) : 0);
    } else {
      return parse_real<T>(fields[0]);
    }
  });
}

}  // namespace fibril::io
