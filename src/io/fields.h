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

/// A semicolon or a comma if the line's columns are separated by one, and else a space.
char delimiter_of(std::string_view line);

/// The fields without their quotes, less any comment and any empty ones at the end. A space stands
/// for any run of blanks.
Fields split_fields(std::string_view line, char delimiter = ' ');

/// The end of a message about text with colons, which belong to formats that Fibril does not read.
std::optional<std::string_view> advice_on_colons(std::string_view text);

bool is_number(std::string_view field);

/// Whether the field is all digits, as the counts in a header are.
bool is_count(std::string_view field);

/// A whole number, perhaps written as a float. `what` names it in errors.
std::int64_t parse_index(std::string_view field, std::string_view what);

/// A size or a count, which cannot be negative.
std::int64_t parse_size(std::string_view field);

/// One field, or two for a complex dtype. Floats round, but nothing may overflow.
Scalar parse_value(std::span<const std::string_view> fields, Dtype dtype);

}  // namespace fibril::io
