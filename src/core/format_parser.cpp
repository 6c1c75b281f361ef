#include "core/format_parser.h"

#include <algorithm>
#include <charconv>

#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

// Far above the spelling of 64 blocked axes.
constexpr std::size_t max_spelling = 1 << 16;

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '.';
}

/// Cuts a word, a number, an arrow or a single character off the front.
std::string_view cut_token(std::string_view& text) {
  const auto skip_to = [&](std::size_t at) { text.remove_prefix(std::min(at, text.size())); };
  for (;;) {
    skip_to(text.find_first_not_of(" \t\r\n"));
    if (!text.starts_with("//")) break;
    skip_to(text.find('\n'));
  }
  const std::size_t word = std::ranges::find_if_not(text, is_word_character) - text.begin();
  const std::size_t symbol = text.starts_with("->") ? 2 : 1;
  const std::string_view token = text.substr(0, word > 0 ? word : symbol);
  skip_to(token.size());
  return token;
}

Format matrix(int major_axis, LevelKind major_kind) {
  return Format({{major_axis, major_kind}, {1 - major_axis, LevelKind::compressed}});
}

}  // namespace

Format FormatParser::parse(std::string_view spelling) {
  try {
    if (spelling.size() > max_spelling) {
      throw InvalidArgument("it is longer than ", max_spelling, " characters");
    }
    return FormatParser(spelling).spelling();
  } catch (const InvalidArgument& error) {
    throw InvalidArgument("format ", in_quotes(spelling), ": ", error.reason());
  }
}

Format FormatParser::spelling() {
  Format format = peek() == "#" ? attribute() : levels_and_widths();
  if (!peek().empty()) fail("the end");
  return format;
}

Format FormatParser::attribute() {
  if (peek(2) == "=") {  // An alias, as in `#CSR = #sparse_tensor.encoding<...>`.
    for (int token = 0; token < 3; ++token) take();
  }
  for (const char* token : {"#", "sparse_tensor.encoding", "<", "{"}) expect(token);
  Format format = levels_and_widths();
  for (const char* token : {"}", ">"}) expect(token);
  return format;
}

Format FormatParser::levels_and_widths() {
  if (accept("map")) expect("=");
  std::optional<Format> format = name();
  if (!format) format = peek() == "(" ? map() : kind_list();
  return format->with_widths(widths());
}

std::optional<Format> FormatParser::name() {
  if (accept("coo")) return Format(Format::Family::coo);
  if (accept("csf")) return Format(Format::Family::csf);
  if (accept("csr")) return matrix(0, LevelKind::dense);
  if (accept("csc")) return matrix(1, LevelKind::dense);
  if (accept("dcsr")) return matrix(0, LevelKind::compressed);
  if (accept("dcsc")) return matrix(1, LevelKind::compressed);
  if (accept("bsr")) return blocks(0);
  if (accept("bsc")) return blocks(1);
  const bool more_kinds = peek(1) == "," && peek(3) != "=";
  if (!more_kinds && accept("dense")) return Format(Format::Family::dense);
  return std::nullopt;
}

Format FormatParser::blocks(int major_axis) {
  if (!accept("(")) fail("a block size, as in bsr(2,3)");
  const std::int64_t rows = number();
  expect(",");
  const std::int64_t columns = number();
  expect(")");
  const auto level = [&](int axis, LevelKind kind, AxisPart part) {
    return Level{.axis = axis, .kind = kind, .part = part, .block = axis == 0 ? rows : columns};
  };
  return Format({level(major_axis, LevelKind::dense, AxisPart::floordiv),
                 level(1 - major_axis, LevelKind::compressed, AxisPart::floordiv),
                 level(0, LevelKind::dense, AxisPart::mod),
                 level(1, LevelKind::dense, AxisPart::mod)});
}

Format FormatParser::kind_list() {
  std::vector<Level> levels;
  for (int axis = 0; axis == 0 || (peek(2) != "=" && accept(",")); ++axis) {
    Level level{.axis = axis};
    kind(level);
    if (level.kind == LevelKind::structured) {
      level.part = AxisPart::mod;
      levels.push_back({.axis = axis, .part = AxisPart::floordiv, .block = level.block});
    }
    levels.push_back(level);
  }
  return Format(std::move(levels));
}

Format FormatParser::map() {
  std::vector<std::string_view> axes;
  expect("(");
  while (!accept(")")) {
    if (!axes.empty()) expect(",");
    if (peek().empty() || !is_word_character(peek()[0]) || std::ranges::count(axes, peek()) > 0) {
      fail("a new axis name");
    }
    axes.push_back(take());
    check_rank(std::ssize(axes));
  }
  expect("->");
  expect("(");
  std::vector<Level> levels;
  while (!accept(")")) {
    if (!levels.empty()) expect(",");
    const auto axis = std::ranges::find(axes, peek());
    if (axis == axes.end()) fail("one of the axes before the arrow");
    take();
    Level level{.axis = static_cast<int>(axis - axes.begin())};
    if (accept("floordiv")) {
      level.part = AxisPart::floordiv;
    } else if (accept("mod")) {
      level.part = AxisPart::mod;
    }
    const std::int64_t block = level.block = level.part == AxisPart::whole ? 1 : number();
    expect(":");
    kind(level);
    if (level.block != block) throw InvalidArgument("structured[n, m] must be on an axis mod m");
    levels.push_back(level);
  }
  Format format(std::move(levels));
  if (format.ndim() != std::ssize(axes)) throw InvalidArgument("an axis has no level");
  return format;
}

void FormatParser::kind(Level& level) {
  using enum LevelKind;
  const auto kinds = {dense, compressed, singleton, loose_compressed, structured};
  const auto* found =
      std::ranges::find_if(kinds, [&](LevelKind k) { return accept(to_string(k)); });
  if (found == kinds.end()) {
    fail(
        "a name (coo, csf, dense, csr, csc, dcsr, dcsc, bsr(r,c), bsc(r,c)) or a level kind "
        "(dense, compressed, singleton, loose_compressed, structured[n, m])");
  }
  level.kind = *found;
  if (level.kind == structured) {
    expect("[");
    level.slots = number();
    expect(",");
    level.block = number();
    expect("]");
  }
  if (!accept("(")) return;
  for (bool more = true; more; more = accept(",")) {
    if (accept("nonunique")) {
      level.unique = false;
    } else if (!accept("nonordered") && !accept("soa")) {
      fail("nonunique, nonordered or soa");
    }
  }
  expect(")");
}

Widths FormatParser::widths() {
  Widths pinned;
  while (accept(",")) {
    const bool positions = accept("poswidth");
    if (!positions && !accept("crdwidth")) fail("posWidth or crdWidth");
    expect("=");
    const std::int64_t bits = number();
    if (bits > 64) throw InvalidArgument("a width is at most 64, not ", bits);
    (positions ? pinned.positions : pinned.coordinates) = static_cast<int>(bits);
  }
  return pinned;
}

std::string_view FormatParser::peek(int skip) const {
  std::string_view ahead = rest_;
  for (int token = 0; token < skip; ++token) cut_token(ahead);
  return cut_token(ahead);
}

std::string_view FormatParser::take() { return cut_token(rest_); }

bool FormatParser::accept(std::string_view token) {
  if (lowercase(peek()) != token) return false;
  take();
  return true;
}

void FormatParser::expect(std::string_view token) {
  if (!accept(token)) fail(in_quotes(token));
}

std::int64_t FormatParser::number() {
  const std::string_view digits = peek();
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size()) fail("a whole number");
  take();
  return value;
}

void FormatParser::fail(std::string_view expected) const {
  throw InvalidArgument("found ", peek().empty() ? "the end" : in_quotes(peek()), ", but expected ",
                        expected);
}

}  // namespace fibril
