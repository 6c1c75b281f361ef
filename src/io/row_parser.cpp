#include "io/row_parser.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "core/dtype.h"
#include "core/text.h"
#include "io/text_input.h"
#include "platform/numbers.h"

namespace fibril::io {
namespace {

// Each quick reader moves `at` past what it read, or returns false.

/// Reads up to seven digits at once, with no branch on how many there are.
bool quick_index(const char*& at, const char* end, std::uint64_t& index) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, at, sizeof bytes);
  bytes ^= each * '0';
  const std::uint64_t not_digits = (bytes | (bytes + (each * (0x80 - 10)))) & (each * 0x80);
  const int length = std::countr_zero(not_digits) / 8;
  if (length == 0) return false;
  if (length == 8) {
    const auto result = std::from_chars(at, end, index);
    at = result.ptr;
    return result.ec == std::errc();
  }
  // Combines adjacent digits into numbers of two digits, then of four, and then of eight.
  bytes <<= 64 - (8 * length);
  bytes = ((bytes * 10) + (bytes >> 8)) & 0x00FF'00FF'00FF'00FF;
  bytes = ((bytes * 100) + (bytes >> 16)) & 0x0000'FFFF'0000'FFFF;
  index = ((bytes * 10'000) + (bytes >> 32)) & 0xFFFF'FFFF;
  at += length;
  return true;
}

template <class T>
bool quick_number(const char*& at, const char* end, T& value) {
  if constexpr (Half<T> || std::same_as<T, bool>) {
    double wide = 0;
    if (!quick_number(at, end, wide)) return false;
    value = cast<T>(wide);
    return std::isfinite(cast<float>(value));
  } else {
    const auto result = platform::from_chars(at, end, value);
    at = result.ptr;
    return result.ec == std::errc();
  }
}

void skip_blanks(const char*& at, char delimiter = ' ') {
  while (*at == ' ' || (*at == '\t' && delimiter != '\t')) ++at;
}

bool quick_separator(const char*& at, char delimiter) {
  if (*at != delimiter && (delimiter != ' ' || *at != '\t')) return false;
  skip_blanks(++at, delimiter);
  return true;
}

template <class T>
bool quick_value(const char*& at, const char* end, const RowFormat& format, T& value) {
  if constexpr (Complex<T>) {
    std::array<typename T::value_type, 2> parts{};
    const bool read = quick_number(at, end, parts[0]) &&
                      (format.value_columns == 1 ||
                       (quick_separator(at, format.delimiter) && quick_number(at, end, parts[1])));
    value = {parts[0], parts[1]};
    return read;
  } else {
    return quick_number(at, end, value);
  }
}

bool quick_line_end(const char*& at, const char* end) {
  skip_blanks(at);
  if (*at == '\r' && at + 1 < end && at[1] == '\n') ++at;
  const char last = *at++;
  return last == '\n' || last == '\r';
}

}  // namespace

void RowParser::parse(std::string_view text) {
  rows_ = lines_ = 0;
  // A field takes at least a digit and a separator. The extra row is room for a row that the fast
  // path abandons halfway.
  const std::int64_t most_rows = (std::ssize(text) / 2 / std::max(format_.columns(), 1)) + 1;
  if (most_rows > values_.size()) {
    coordinates_ = Buffer(Dtype::int64, 2 * most_rows * format_.rank());
    values_ = Buffer(format_.dtype, 2 * most_rows);
  }
  visit_dtype(format_.dtype, [&]<class T>() {
    for (parse_plain_rows<T>(text); !text.empty(); parse_plain_rows<T>(text)) {
      parse_line(cut_line(text));
      ++lines_;
    }
    if (format_.value_columns == 0) std::fill_n(values_.data<T>(), rows_, cast<T>(1));
  });
}

template <class T>
void RowParser::parse_plain_rows(std::string_view& text) {
  const RowFormat& format = format_;
  const int rank = format.rank();
  const char* const end = text.data() + text.size();
  const auto parse_row = [&](const char*& at, std::int64_t row) {
    skip_blanks(at, format.delimiter);
    for (int axis = 0; axis < rank; ++axis) {
      std::uint64_t index = 0;
      if (!quick_index(at, end, index)) return false;
      index -= format.index_base;
      if (index >= static_cast<std::uint64_t>(format.bounds[axis])) return false;
      column(axis)[row] = static_cast<std::int64_t>(index);
      if (axis + 1 < format.columns() && !quick_separator(at, format.delimiter)) return false;
    }
    return (format.value_columns == 0 || quick_value(at, end, format, values_.data<T>()[row])) &&
           quick_line_end(at, end);
  };
  std::int64_t row = rows_;
  const char* line = text.data();
  for (const char* at = line; at < end && parse_row(at, row); line = at) ++row;
  lines_ += row - rows_;
  rows_ = row;
  text = {line, end};
}

void RowParser::parse_line(std::string_view line) {
  if (!format_.is_table && comment_of(line)) return;
  const Fields fields = split_fields(line, format_.delimiter);
  if (fields.empty()) return;
  if (std::ssize(fields) != format_.columns()) refuse_column_count(std::ssize(fields));
  for (int axis = 0; axis < format_.rank(); ++axis) {
    column(axis)[rows_] = coordinate(fields[axis], axis);
  }
  if (format_.value_columns > 0) {
    const Scalar value = parse_value(std::span(fields).last(format_.value_columns), format_.dtype);
    std::memcpy(values_.at(rows_), value.data(), values_.width());
  }
  ++rows_;
}

std::int64_t RowParser::coordinate(std::string_view field, int axis) const {
  const std::int64_t index = parse_index(field, "coordinate");
  if (format_.is_table && index > 0 && field.ends_with(".000")) {
    throw BadLine{cat("the point in ", in_quotes(field), " may mark thousands; write an integer")};
  }
  const int base = format_.index_base;
  if (index < base) {
    throw BadLine{cat("coordinate ", index, " is below ", base, ", where counting starts",
                      index == 0 ? "; if the file counts from 0, pass index_base=0" : "")};
  }
  if (index - base >= format_.bounds[axis]) {
    throw BadLine{
        cat("coordinate ", index, " is past the end of axis ", axis, ", whose size is ",
            format_.bounds[axis],
            index == format_.bounds[axis] ? "; if the file counts from 1, pass index_base=1" : "")};
  }
  return index - base;
}

void RowParser::refuse_column_count(std::int64_t found) const {
  constexpr std::array values{"no value", "a value", "a real and an imaginary part"};
  std::string_view hint;
  if (found == format_.rank()) {
    hint = "; if no row has a value, pass pattern=True";
  } else if (found > format_.columns() && format_.delimiter == ',') {
    hint = "; a decimal comma would cause this";
  }
  throw BadLine{cat("the row has ", found, found == 1 ? " column" : " columns",
                    ", but should have ", format_.columns(), ": ", format_.rank(),
                    " for coordinates, and ", values.at(format_.value_columns), hint)};
}

}  // namespace fibril::io
