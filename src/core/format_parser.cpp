#include "core/format_parser.h"

#include <algorithm>

#include "core/errors.h"

namespace fibril {
namespace {

// This limit is far above the length of a spelling with 64 blocked axes.
constexpr std::size_t max_spelling = 1 << 16;

Format matrix(int major_axis, LevelKind major_kind) {
  return Format({{major_axis, major_kind}, {1 - major_axis, LevelKind::compressed}});
}

template <class T>
void set_once(std::optional<T>& field, T value, std::string_view key) {
  if (field) throw InvalidArgument(key, " says again what is already given");
  field = std::move(value);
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
  if (tokens_.peek() == "#") {
    attribute();
  } else {
    fields();
  }
  if (!tokens_.peek().empty()) tokens_.fail("the end");
  return values_.put_on(described().with_widths(widths_));
}

void FormatParser::attribute() {
  if (tokens_.peek(2) == "=") {  // An alias, as in `#CSR = #sparse_tensor.encoding<...>`.
    for (int token = 0; token < 3; ++token) tokens_.take();
  }
  for (const char* token : {"#", "sparse_tensor.encoding", "<", "{"}) tokens_.expect(token);
  fields();
  for (const char* token : {"}", ">"}) tokens_.expect(token);
}

void FormatParser::fields() {
  if (tokens_.peek(1) == "=") {
    field();
  } else {
    levels_ = levels();
  }
  while (tokens_.accept(",") && tokens_.peek() != "}") field();
}

void FormatParser::field() {
  const std::string_view key = tokens_.peek();
  const auto is_key = [&](std::initializer_list<std::string_view> names) {
    const bool found = std::ranges::any_of(names, [&](auto name) { return tokens_.accept(name); });
    if (found) tokens_.expect("=");
    return found;
  };
  if (is_key({"map", "NEW_SYNTAX"})) {
    set_once(levels_, levels(), key);
  } else if (is_key({"lvlTypes", "dimLevelType"})) {
    set_once(level_types_, parse_level_types(tokens_), key);
  } else if (is_key({"dimToLvl", "dimOrdering"})) {
    set_once(ordering_, parse_affine_map(tokens_), key);
  } else if (is_key({"higherOrdering"})) {
    set_once(higher_ordering_, parse_affine_map(tokens_), key);
  } else if (is_key({"posWidth", "pointerBitWidth"})) {
    widths_.positions = width();
  } else if (is_key({"crdWidth", "indexBitWidth"})) {
    widths_.coordinates = width();
  } else if (is_key({"explicitVal"})) {
    set_once(values_.stored, parse_pinned_value(tokens_), key);
  } else if (is_key({"implicitVal"})) {
    set_once(values_.fill, parse_pinned_value(tokens_), key);
  } else if (is_key({"dimSlices", "slice"})) {
    refuse_slices();
  } else {
    tokens_.fail("a key of MLIR's encoding, such as map, lvlTypes, posWidth or crdWidth");
  }
}

Format FormatParser::levels() {
  if (std::optional<Format> named = name()) return *std::move(named);
  const std::string_view first = tokens_.peek();
  const bool is_map = first == "(" || first == "{" || first == "[";
  return is_map ? parse_level_map(tokens_) : parse_kind_list(tokens_);
}

std::optional<Format> FormatParser::name() {
  if (tokens_.accept("coo")) return Format(Format::Family::coo);
  if (tokens_.accept("csf")) return Format(Format::Family::csf);
  if (tokens_.accept("csr")) return matrix(0, LevelKind::dense);
  if (tokens_.accept("csc")) return matrix(1, LevelKind::dense);
  if (tokens_.accept("dcsr")) return matrix(0, LevelKind::compressed);
  if (tokens_.accept("dcsc")) return matrix(1, LevelKind::compressed);
  if (tokens_.accept("bsr")) return blocks(0);
  if (tokens_.accept("bsc")) return blocks(1);
  const bool more_kinds = tokens_.peek(1) == "," && tokens_.peek(3) != "=";
  if (!more_kinds && tokens_.accept("dense")) return Format(Format::Family::dense);
  return std::nullopt;
}

Format FormatParser::blocks(int major_axis) {
  if (!tokens_.accept("(")) tokens_.fail("a block size, as in bsr(2,3)");
  const std::int64_t rows = tokens_.number();
  tokens_.expect(",");
  const std::int64_t columns = tokens_.number();
  tokens_.expect(")");
  const auto level = [&](int axis, LevelKind kind, AxisPart part) {
    return Level{.axis = axis, .kind = kind, .part = part, .block = axis == 0 ? rows : columns};
  };
  return Format({level(major_axis, LevelKind::dense, AxisPart::floordiv),
                 level(1 - major_axis, LevelKind::compressed, AxisPart::floordiv),
                 level(0, LevelKind::dense, AxisPart::mod),
                 level(1, LevelKind::dense, AxisPart::mod)});
}

int FormatParser::width() {
  const std::int64_t bits = tokens_.number();
  if (bits > 64) throw InvalidArgument("a width is at most 64, not ", bits);
  // MLIR's first encodings were plain dictionaries.
  if (tokens_.accept(":")) tokens_.expect("i64");
  return static_cast<int>(bits);
}

Format FormatParser::described() const {
  if (levels_ && (level_types_ || ordering_ || higher_ordering_)) {
    throw InvalidArgument("the levels are given twice; keep either the map or the level types");
  }
  if (levels_) return *levels_;
  if (!level_types_) throw InvalidArgument("it needs a map, or a list of level types");
  if (ordering_ && higher_ordering_) {
    return with_kinds(reordered(*higher_ordering_, *ordering_), *level_types_);
  }
  return with_kinds(ordering_ ? ordering_ : higher_ordering_, *level_types_);
}

}  // namespace fibril
