#include "core/format_tokens.h"

#include <algorithm>
#include <charconv>

#include "core/errors.h"

namespace fibril {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '.';
}

std::string_view cut_front(std::string_view& text, std::size_t length) {
  const std::string_view front = text.substr(0, length);
  text.remove_prefix(front.size());
  return front;
}

void cut_spaces_and_comments(std::string_view& text) {
  for (;;) {
    cut_front(text, text.find_first_not_of(" \t\r\n"));
    if (!text.starts_with("//")) return;
    cut_front(text, text.find('\n'));
  }
}

/// Cuts a word, a number, an arrow or a single character off the front.
std::string_view cut_token(std::string_view& text) {
  cut_spaces_and_comments(text);
  const std::size_t word = std::ranges::find_if_not(text, is_word_character) - text.begin();
  const std::size_t symbol = text.starts_with("->") ? 2 : 1;
  return cut_front(text, word > 0 ? word : symbol);
}

}  // namespace

std::string_view FormatTokens::peek(int skip) const {
  std::string_view ahead = rest_;
  for (int token = 0; token < skip; ++token) cut_token(ahead);
  return cut_token(ahead);
}

std::string_view FormatTokens::take() { return cut_token(rest_); }

bool FormatTokens::accept(std::string_view token) {
  if (lowercase(peek()) != lowercase(token)) return false;
  take();
  return true;
}

void FormatTokens::expect(std::string_view token) {
  if (!accept(token)) fail(in_quotes(token));
}

bool FormatTokens::is_at_word() const { return !peek().empty() && is_word_character(peek()[0]); }

std::int64_t FormatTokens::number() {
  const std::string_view digits = peek();
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size()) fail("a whole number");
  take();
  return value;
}

std::string_view FormatTokens::literal() {
  cut_spaces_and_comments(rest_);
  return cut_front(rest_, rest_.find_first_of(" \t\r\n,:}>"));
}

std::string_view FormatTokens::quoted() {
  expect("\"");
  const std::string_view text = cut_front(rest_, rest_.find('"'));
  expect("\"");
  return text;
}

void FormatTokens::fail(std::string_view expected) const {
  throw InvalidArgument("found ", peek().empty() ? "the end" : in_quotes(peek()), ", but expected ",
                        expected);
}

}  // namespace fibril
