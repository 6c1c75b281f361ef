#include "io/quotes.h"

#include <algorithm>

namespace fibril::io {

std::int64_t settle_quotes(std::span<char> text, char separator) {
  const auto ends_cell = [&](char c) { return c == separator || c == '\n' || c == '\r'; };
  const auto is_padding = [&](char c) { return c != separator && (c == ' ' || c == '\t'); };
  const auto next_quote = [&](auto from) { return std::find(from, text.end(), '"'); };
  for (auto quote = next_quote(text.begin()); quote != text.end(); quote = next_quote(quote + 1)) {
    auto start = quote;
    while (start != text.begin() && is_padding(start[-1])) --start;
    // A quote inside a cell is plain text, as in 5" nail.
    if (start != text.begin() && !ends_cell(start[-1])) continue;
    std::iter_swap(start, quote);
    quote = next_quote(quote + 1);
    while (text.end() - quote > 1 && quote[1] == '"') quote = next_quote(quote + 2);
    if (quote == text.end()) return start - text.begin();
    const auto after = std::find_if_not(quote + 1, text.end(), is_padding);
    if (after != text.end() && !ends_cell(*after)) return start - text.begin();
  }
  return -1;
}

}  // namespace fibril::io
