// Checking the quotes of a CSV file before Arrow parses it. Arrow takes all the rows between two
// stray quotes for one cell, and does not see a quote that comes after padding.
#pragma once

#include <cstdint>
#include <span>

namespace fibril::io {

/// The offset of the first quote that opens a cell and does not close it, or -1 if there is none.
/// Each opening quote is moved in front of any padding before it. O(size of the text).
std::int64_t settle_quotes(std::span<char> text, char separator);

}  // namespace fibril::io
