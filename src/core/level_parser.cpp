#include "core/level_parser.h"

#include <algorithm>
#include <map>

#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

using Names = std::vector<std::string_view>;

/// An axis as a sum of levels: the factor of each, by its number.
using LevelSum = std::map<int, std::int64_t>;

constexpr Level two_of_four{.kind = LevelKind::structured, .block = 4, .slots = 2};

void declare_name(FormatTokens& tokens, Names& names, std::string_view what) {
  if (!tokens.is_at_word() || std::ranges::count(names, tokens.peek()) > 0) {
    tokens.fail(cat("a new ", what, " name"));
  }
  names.push_back(tokens.take());
}

int take_name(FormatTokens& tokens, const Names& names, std::string_view expected) {
  const auto found = std::ranges::find(names, tokens.peek());
  if (found == names.end()) tokens.fail(expected);
  tokens.take();
  return static_cast<int>(found - names.begin());
}

void refuse_symbols(const FormatTokens& tokens) {
  if (tokens.peek() != "[") return;
  throw InvalidArgument("a map with symbols, such as ELL's, is not supported; ",
                        "a level holds an axis, or its floordiv or mod by a number");
}

/// `i`, `i floordiv 2` or `i mod 2`
Level parse_axis_part(FormatTokens& tokens, const Names& axes) {
  Level level{.axis = take_name(tokens, axes, "one of the axes before the arrow")};
  if (tokens.accept("floordiv")) {
    level.part = AxisPart::floordiv;
  } else if (tokens.accept("mod")) {
    level.part = AxisPart::mod;
  }
  if (level.part != AxisPart::whole) level.block = tokens.number();
  return level;
}

Level parse_bare_kind(FormatTokens& tokens) {
  using enum LevelKind;
  if (tokens.accept("block2_4") || tokens.accept("compressed24")) return two_of_four;
  for (const LevelKind kind : {dense, compressed, singleton, loose_compressed}) {
    if (tokens.accept(to_string(kind))) return {.kind = kind};
  }
  if (!tokens.accept("structured")) {
    tokens.fail(
        "a name (coo, csf, dense, csr, csc, dcsr, dcsc, bsr(r,c), bsc(r,c)) or a level kind "
        "(dense, batch, compressed, singleton, loose_compressed, structured[n, m])");
  }
  Level level{.kind = structured};
  tokens.expect("[");
  level.slots = tokens.number();
  tokens.expect(",");
  level.block = tokens.number();
  tokens.expect("]");
  return level;
}

/// Reads the kinds of a format's levels, from the top.
class KindParser {
 public:
  explicit KindParser(FormatTokens& tokens) : tokens_(tokens) {}

  Level next() {
    // A batch level is a dense one, since the batches' arrays are stored end to end.
    const bool is_batch = tokens_.accept("batch");
    if (is_batch && !only_batches_) throw InvalidArgument("batch levels must come first");
    only_batches_ = is_batch;
    Level level = is_batch ? Level{} : parse_bare_kind(tokens_);
    if (!tokens_.accept("(")) return level;
    for (bool more = true; more; more = tokens_.accept(",")) add_property(level);
    tokens_.expect(")");
    return level;
  }

 private:
  void add_property(Level& level) {
    if (tokens_.accept("nonunique")) {
      level.unique = false;
    } else if (level.kind == LevelKind::compressed && tokens_.accept("high")) {
      level.kind = LevelKind::loose_compressed;
    } else if (!tokens_.accept("nonordered") && !tokens_.accept("soa")) {
      tokens_.fail("nonunique, nonordered or soa");
    }
  }

  FormatTokens& tokens_;
  bool only_batches_ = true;
};

/// Parses a level type such as "compressed-hi-nu". Some versions of MLIR use underscores for
/// dashes.
Level level_of_type(std::string_view spelled) {
  std::string name = lowercase(spelled);
  std::ranges::replace(name, '_', '-');
  const auto cut_suffix = [&](std::string_view suffix) {
    const bool found = name.ends_with(suffix);
    if (found) name.resize(name.size() - suffix.size());
    return found;
  };
  cut_suffix("-no");
  const bool unique = !cut_suffix("-nu");
  using enum LevelKind;
  if (name == "compressed24" && unique) return two_of_four;
  if (name == "compressed-hi") return {.kind = loose_compressed, .unique = unique};
  for (const LevelKind kind : {dense, compressed, singleton}) {
    if (name == to_string(kind)) return {.kind = kind, .unique = unique};
  }
  throw InvalidArgument("found level type ", in_quotes(spelled),
                        ", but expected dense, compressed, compressed-hi, compressed24 or "
                        "singleton, perhaps with -nu and -no");
}

/// `ib * 2 + ii`
LevelSum parse_level_sum(FormatTokens& tokens, const Names& levels) {
  constexpr std::string_view expected = "one of the levels in braces";
  LevelSum sum;
  for (bool more = true; more; more = tokens.accept("+")) {
    std::int64_t factor = 1;
    const bool factor_leads =
        tokens.peek(1) == "*" && std::ranges::count(levels, tokens.peek()) == 0;
    if (factor_leads) {
      factor = tokens.number();
      tokens.take();
    }
    const int level = take_name(tokens, levels, expected);
    if (!factor_leads && tokens.accept("*")) factor = tokens.number();
    if (!sum.emplace(level, factor).second) {
      throw InvalidArgument("level ", in_quotes(levels[level]), " appears twice in one sum");
    }
  }
  return sum;
}

LevelSum inverse_for(int axis, const std::vector<Level>& levels) {
  LevelSum sum;
  for (int l = 0; l < std::ssize(levels); ++l) {
    const Level& level = levels[l];
    if (level.axis == axis) sum[l] = level.part == AxisPart::floordiv ? level.block : 1;
  }
  return sum;
}

Format one_kind_per_axis(const std::vector<Level>& kinds) {
  std::vector<Level> levels;
  for (int axis = 0; Level level : kinds) {
    level.axis = axis++;
    if (level.kind == LevelKind::structured) {
      level.part = AxisPart::mod;
      levels.push_back({.axis = level.axis, .part = AxisPart::floordiv, .block = level.block});
    }
    levels.push_back(level);
  }
  return Format(std::move(levels));
}

}  // namespace

Format parse_kind_list(FormatTokens& tokens) {
  KindParser parser(tokens);
  std::vector<Level> kinds{parser.next()};
  while (tokens.peek(2) != "=" && tokens.peek(1) != "}" && tokens.accept(",")) {
    kinds.push_back(parser.next());
  }
  return one_kind_per_axis(kinds);
}

Format parse_level_map(FormatTokens& tokens) {
  refuse_symbols(tokens);
  Names names;
  if (tokens.peek() == "{") tokens.list("{", "}", [&] { declare_name(tokens, names, "level"); });

  Names axes;
  std::map<int, LevelSum> inverses;
  tokens.list("(", ")", [&] {
    const int axis = static_cast<int>(axes.size());
    declare_name(tokens, axes, "axis");
    check_rank(std::ssize(axes));
    if (tokens.accept("=")) inverses[axis] = parse_level_sum(tokens, names);
    if (tokens.peek() == ":") refuse_slices();
  });
  tokens.expect("->");

  AffineMap map{.inputs = static_cast<int>(axes.size()), .results = {}};
  KindParser parser(tokens);
  std::vector<Level> kinds;
  tokens.list("(", ")", [&] {
    if (!names.empty()) {
      if (kinds.size() == names.size() || tokens.peek() != names[kinds.size()]) {
        tokens.fail("the next of the levels in braces");
      }
      tokens.take();
      tokens.expect("=");
    }
    map.results.push_back(parse_axis_part(tokens, axes));
    tokens.expect(":");
    kinds.push_back(parser.next());
  });
  if (kinds.size() < names.size()) {
    throw InvalidArgument("level ", in_quotes(names[kinds.size()]), " is named but not defined");
  }
  Format format = with_kinds(map, kinds);
  for (const auto& [axis, sum] : inverses) {
    if (sum != inverse_for(axis, format.levels())) {
      throw InvalidArgument("the expression for axis ", in_quotes(axes[axis]),
                            " is not the inverse of its levels");
    }
  }
  return format;
}

AffineMap parse_affine_map(FormatTokens& tokens) {
  tokens.expect("affine_map");
  tokens.expect("<");
  Names axes;
  tokens.list("(", ")", [&] {
    declare_name(tokens, axes, "axis");
    // These names may be levels, and an axis has at most two levels.
    check_rank(std::ssize(axes) / 2);
  });
  refuse_symbols(tokens);
  tokens.expect("->");
  AffineMap map{.inputs = static_cast<int>(axes.size()), .results = {}};
  tokens.list("(", ")", [&] { map.results.push_back(parse_axis_part(tokens, axes)); });
  tokens.expect(">");
  return map;
}

std::vector<Level> parse_level_types(FormatTokens& tokens) {
  std::vector<Level> kinds;
  tokens.list("[", "]", [&] { kinds.push_back(level_of_type(tokens.quoted())); });
  return kinds;
}

AffineMap reordered(const AffineMap& first, const AffineMap& permutation) {
  const auto is_once = [&](const Level& level) {
    return level.part == AxisPart::whole &&
           std::ranges::count(permutation.results, level.axis, &Level::axis) == 1;
  };
  if (permutation.inputs != std::ssize(first.results) ||
      permutation.results.size() != first.results.size() ||
      !std::ranges::all_of(permutation.results, is_once)) {
    throw InvalidArgument("dimOrdering must permute the ", first.results.size(),
                          " results of higherOrdering");
  }
  AffineMap map{.inputs = first.inputs, .results = {}};
  for (const Level& level : permutation.results) map.results.push_back(first.results[level.axis]);
  return map;
}

Format with_kinds(const std::optional<AffineMap>& map, const std::vector<Level>& kinds) {
  if (!map) return one_kind_per_axis(kinds);
  if (map->results.size() != kinds.size()) {
    throw InvalidArgument("the map has ", map->results.size(), " results, but there are ",
                          kinds.size(), " level types");
  }
  std::vector<Level> levels = map->results;
  for (std::size_t l = 0; l < levels.size(); ++l) {
    if (kinds[l].kind == LevelKind::structured && kinds[l].block != levels[l].block) {
      throw InvalidArgument("structured[n, m] must be on an axis mod m");
    }
    levels[l].kind = kinds[l].kind;
    levels[l].unique = kinds[l].unique;
    levels[l].slots = kinds[l].slots;
  }
  Format format(std::move(levels));
  if (format.ndim() != map->inputs) throw InvalidArgument("an axis has no level");
  return format;
}

void refuse_slices() {
  throw InvalidArgument("a slice is not supported, since a tensor is never a window on another's ",
                        "arrays; leave it out, and index the whole tensor, as in t[1:5, ::2]");
}

}  // namespace fibril
