#include <fibril/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/errors.h"
#include "core/format_parser.h"
#include "core/shape.h"
#include "core/value_pins.h"

namespace fibril {
namespace {

constexpr std::int64_t max_block = std::numeric_limits<std::int32_t>::max();

int rank_of(const std::vector<Level>& levels) {
  const auto is_mod = [](const Level& level) { return level.part == AxisPart::mod; };
  return static_cast<int>(std::ssize(levels) - std::ranges::count_if(levels, is_mod));
}

void check_axes(const std::vector<Level>& levels) {
  const int rank = rank_of(levels);
  check_rank(rank);
  for (const Level& level : levels) {
    const bool whole = level.part == AxisPart::whole;
    if (whole ? level.block != 1 : level.block < 1 || level.block > max_block) {
      throw InvalidArgument("a block size must be from 1 to ", max_block, ", not ", level.block);
    }
    const auto same_axis = std::ranges::count(levels, level.axis, &Level::axis);
    const bool paired = std::ranges::any_of(levels, [&](const Level& other) {
      return other.axis == level.axis && other.block == level.block &&
             other.part != AxisPart::whole && other.part != level.part;
    });
    if (level.axis < 0 || level.axis >= rank || same_axis != (whole ? 1 : 2) ||
        !(whole || paired)) {
      throw InvalidArgument(
          "each axis must appear once, or once under floordiv and once under "
          "mod with the same block size; axis ",
          level.axis, " does not");
    }
  }
}

void check_kinds(const std::vector<Level>& levels) {
  bool after_nonunique = false;
  for (const Level& level : levels) {
    if (level.kind == LevelKind::singleton && !after_nonunique) {
      throw InvalidArgument("a singleton level must follow a nonunique level");
    }
    const bool last = &level == &levels.back();
    if (!level.unique && (last || (&level + 1)->kind != LevelKind::singleton)) {
      throw InvalidArgument("a nonunique level must precede a singleton level");
    }
    const bool structured = level.kind == LevelKind::structured;
    if (!level.unique && (level.kind == LevelKind::dense || structured)) {
      throw InvalidArgument("a ", level.kind, " level cannot be nonunique");
    }
    if (structured && (!last || level.part != AxisPart::mod)) {
      throw InvalidArgument("structured[n, m] must be the last level, on an axis mod m");
    }
    if (structured ? level.slots < 1 || level.slots > level.block : level.slots != 0) {
      throw InvalidArgument("structured[n, m] needs n from 1 to m, not ", level.slots, " of ",
                            level.block);
    }
    after_nonunique = !level.unique;
  }
}

/// Whether the only coordinates are those of a structured level.
bool can_pack(const std::vector<Level>& levels) {
  return !levels.empty() && levels.back().kind == LevelKind::structured &&
         std::ranges::count(levels, LevelKind::dense, &Level::kind) == std::ssize(levels) - 1;
}

void check_widths(Widths widths, const std::vector<Level>& levels) {
  const bool packs = widths.coordinates == 2 || widths.coordinates == 4;
  if (packs && !can_pack(levels)) {
    throw InvalidArgument("crdWidth = ", widths.coordinates,
                          " is for a structured level under dense ones; here a width must be 8, "
                          "16, 32 or 64");
  }
  for (const int bits : {widths.positions, packs ? 0 : widths.coordinates}) {
    if (bits != 0 && bits != 8 && bits != 16 && bits != 32 && bits != 64) {
      throw InvalidArgument("a width must be 8, 16, 32 or 64, not ", bits);
    }
  }
}

std::string kind_text(const Level& level) {
  if (level.kind == LevelKind::structured) {
    return cat("structured[", level.slots, ", ", level.block, "]");
  }
  return cat(level.kind, level.unique ? "" : "(nonunique)");
}

std::string map_text(const std::vector<Level>& levels) {
  std::string axes;
  for (int axis = 0; axis < rank_of(levels); ++axis) axes += cat(axis > 0 ? ", d" : "d", axis);
  std::string results;
  for (const Level& level : levels) {
    results += cat(results.empty() ? "d" : ", d", level.axis);
    if (level.part != AxisPart::whole) {
      results += cat(level.part == AxisPart::mod ? " mod " : " floordiv ", level.block);
    }
    results += cat(" : ", kind_text(level));
  }
  return cat("(", axes, ") -> (", results, ")");
}

/// A matrix format's name, if the levels have one.
std::optional<std::string> matrix_name(const std::vector<Level>& levels) {
  std::vector<std::string> names{"csr", "csc", "dcsc"};
  if (levels.size() == 4) {
    const std::string blocks = cat("(", levels[2].block, ",", levels[3].block, ")");
    names = {"bsr" + blocks, "bsc" + blocks};
  }
  const auto found = std::ranges::find_if(
      names, [&](const std::string& name) { return Format(name).levels() == levels; });
  return found == names.end() ? std::nullopt : std::optional(*found);
}

/// The levels as one kind per axis, if they are whole axes in order.
std::optional<std::string> kind_list(const std::vector<Level>& levels) {
  std::string kinds;
  for (int axis = 0; const Level& level : levels) {
    if (level.axis != axis++) return std::nullopt;
    kinds += cat(kinds.empty() ? "" : ",", kind_text(level));
  }
  return kinds;
}

}  // namespace

std::string_view to_string(LevelKind kind) {
  switch (kind) {
    case LevelKind::dense: return "dense";
    case LevelKind::compressed: return "compressed";
    case LevelKind::singleton: return "singleton";
    case LevelKind::loose_compressed: return "loose_compressed";
    case LevelKind::structured: return "structured";
  }
  throw OutOfRange("there is no level kind ", static_cast<int>(kind));
}

Format::Format(std::string_view spelling) : Format(FormatParser::parse(spelling)) {}

Format::Format(std::vector<Level> levels, Widths widths) : widths_(widths), family_(Family::none) {
  check_axes(levels);
  check_kinds(levels);
  check_widths(widths, levels);
  levels_ = std::make_shared<const std::vector<Level>>(std::move(levels));
}

const std::vector<Level>& Format::levels_of(Family family, int ndim) {
  using ByRank = std::array<std::vector<Level>, max_rank + 1>;
  // The table is never destroyed, because a thread may still hold a format while the program exits.
  static const auto* const table = [] {
    auto* families = new std::array<ByRank, 3>();
    auto& [coo, csf, dense] = *families;
    for (int rank = 0; rank <= max_rank; ++rank) {
      for (int axis = 0; axis < rank; ++axis) {
        const LevelKind listed = axis == 0 ? LevelKind::compressed : LevelKind::singleton;
        coo[rank].push_back({axis, listed, axis == rank - 1});
        csf[rank].push_back({axis, LevelKind::compressed});
        dense[rank].push_back({axis, LevelKind::dense});
      }
    }
    return families;
  }();
  return (*table)[static_cast<int>(family) - static_cast<int>(Family::coo)][ndim];
}

const std::vector<Level>& Format::own_levels() const {
  return levels_ ? *levels_ : levels_of(Family::coo, 0);
}

bool Format::belongs_to(Family family) const {
  if (family_ != Family::none) return family_ == family;
  return own_levels() == levels_of(family, rank_of(own_levels()));
}

std::optional<int> Format::ndim() const {
  return family_ == Family::none ? std::optional(rank_of(own_levels())) : std::nullopt;
}

Format Format::with_ndim(int ndim) const {
  check_rank(ndim);
  if (family_ == Family::none) {
    if (rank_of(own_levels()) == ndim) return *this;
    throw InvalidArgument("format '", *this, "' is for rank ", rank_of(own_levels()), ", not ",
                          ndim, "; 'coo', 'csf' and 'dense' take any rank");
  }
  Format ranked = *this;
  ranked.levels_ = {std::shared_ptr<void>(), &levels_of(family_, ndim)};
  ranked.family_ = Family::none;
  return ranked;
}

const std::vector<Level>& Format::levels() const {
  if (family_ != Family::none) {
    throw InvalidArgument("format '", *this,
                          "' takes any rank, so it needs an ndim to have levels");
  }
  return own_levels();
}

Format Format::with_widths(Widths widths) const {
  check_widths(widths, own_levels());
  Format pinned = *this;
  pinned.widths_ = widths;
  return pinned;
}

std::string Format::to_string() const {
  std::string text = [&]() -> std::string {
    if (belongs_to(Family::coo)) return "coo";
    if (belongs_to(Family::csf)) return "csf";
    if (belongs_to(Family::dense)) return "dense";
    return matrix_name(levels()).value_or(kind_list(levels()).value_or(map_text(levels())));
  }();
  if (widths_.positions != 0) text += cat(", posWidth = ", widths_.positions);
  if (widths_.coordinates != 0) text += cat(", crdWidth = ", widths_.coordinates);
  if (value_pins_) text += value_pins_->to_string();
  return text;
}

bool operator==(const Format& a, const Format& b) {
  if (a.family_ != Format::Family::none) return b.belongs_to(a.family_);
  if (b.family_ != Format::Family::none) return a.belongs_to(b.family_);
  return a.levels_ == b.levels_ || a.levels() == b.levels();
}

}  // namespace fibril
