// Splitting a line into fields, and reading numbers from them. Errors are BadLine.
#pragma once

#include <fibril/scalar.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace fibril::io {

using Fields = std::vector<std::string_view>;

/// The text after the `#`, `%` or `//` that makes a line a comment.
std::optional<std::string_view> comment_of(std::string_view line);

/// The line's delimiter: a semicolon or a comma if either separates the columns, or else a space.
char delimiter_of(std::string_view line);

/// The line's fields without their quotes. A trailing comment and trailing empty fields are
/// dropped. A `delimiter` of space matches any run of spaces and tabs.
Fields split_fields(std::string_view line, char delimiter = ' ');

/// Advice to append to an error about text with colons, which mark formats that Fibril does not
/// read. Returns nullopt if the text has no colon.
std::optional<std::string_view> advice_on_colons(std::string_view text);

bool is_number(std::string_view field);

/// Whether the field is all digits, as the counts in a header are.
bool is_count(std::string_view field);

/// A whole number, perhaps written as a float. `what` names it in errors.
std::int64_t parse_index(std::string_view field, std::string_view what);

/// A size or a count, which cannot be negative.
std::int64_t parse_size(std::string_view field);

/// Parses a value from one field, or from two for a complex dtype. Floats are rounded, and a value
/// that overflows the dtype is an error.
Scalar parse_value(std::span<const std::string_view> fields, Dtype dtype);

}  // namespace fibril::io
