// Storage formats: how axes map to levels, as in MLIR's sparse tensor encoding.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

namespace detail {
struct ValuePins;
}

/// How a level stores its coordinates. docs/formats.md describes each.
enum class LevelKind : std::uint8_t { dense, compressed, singleton, loose_compressed, structured };

std::string_view to_string(LevelKind kind);

/// What a level holds of its axis's coordinate `i`.
enum class AxisPart : std::uint8_t {
  whole,     ///< i
  floordiv,  ///< i floordiv block
  mod,       ///< i mod block
};

/// One level of storage: an axis, or a part of one, and how it is stored.
struct Level {
  int axis = 0;
  LevelKind kind = LevelKind::dense;
  bool unique = true;  ///< Whether a coordinate occurs at most once under each parent.
  AxisPart part = AxisPart::whole;
  std::int64_t block = 1;  ///< The size of a block, where `part` is not the whole.
  std::int64_t slots = 0;  ///< The n of structured[n, m], whose m is `block`.

  friend bool operator==(const Level&, const Level&) = default;
};

/// The widths in bits that a format pins for its index arrays: 8, 16, 32 or 64. Zero lets Fibril
/// choose the width of each array. The coordinates of a structured level may also be 2 or 4 bits
/// wide, and are then packed into bytes.
struct Widths {
  int positions = 0;
  int coordinates = 0;

  friend bool operator==(const Widths&, const Widths&) = default;
};

/// A stack of levels. A string converts to a `Format`, so "csr" can be passed wherever a format is
/// expected.
class Format {
 public:
  /// COO, at any rank.
  Format() = default;

  /// Parses a name ("csr"), a list of level kinds ("dense,compressed") or MLIR's encoding.
  Format(std::string_view spelling);
  Format(const char* spelling) : Format(std::string_view(spelling)) {}
  Format(const std::string& spelling) : Format(std::string_view(spelling)) {}

  /// Builds a format from its levels, the outermost first.
  explicit Format(std::vector<Level> levels, Widths widths = {});

  /// The format's rank. It is `std::nullopt` for "coo", "csf" and "dense", until `with_ndim` gives
  /// them a rank.
  std::optional<int> ndim() const;

  /// This format for a tensor of rank `ndim`. Throws if the format already has a different rank.
  Format with_ndim(int ndim) const;

  /// Throws if the format has no rank yet.
  const std::vector<Level>& levels() const;

  /// `widths` returns the pinned widths. `with_widths` returns a copy of the format with new
  /// widths.
  Widths widths() const { return widths_; }
  Format with_widths(Widths widths) const;

  /// A spelling that parses back to an equal format with the same pinned widths and values.
  std::string to_string() const;

  /// Equality ignores pinned widths and values. A format without a rank is compared at the rank of
  /// the other format.
  friend bool operator==(const Format& a, const Format& b);

 private:
  enum class Family : std::uint8_t { none, coo, csf, dense };
  friend class FormatParser;
  friend struct detail::ValuePins;

  explicit Format(Family family) : family_(family) {}
  static const std::vector<Level>& levels_of(Family family, int ndim);
  /// Empty if the format has no rank yet.
  const std::vector<Level>& own_levels() const;
  bool belongs_to(Family family) const;

  /// Copies share their levels, since every operation copies a few formats.
  std::shared_ptr<const std::vector<Level>> levels_;
  Widths widths_;
  std::shared_ptr<const detail::ValuePins> value_pins_;
  Family family_ = Family::coo;
};

}  // namespace fibril
#pragma GCC visibility pop
