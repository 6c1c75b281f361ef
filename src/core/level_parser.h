// Reading levels, in each way that MLIR has spelled them. docs/formats.md has examples.
#pragma once

#include <fibril/format.h>

#include <vector>

#include "core/format_tokens.h"

namespace fibril {

/// `dense, compressed`
Format parse_kind_list(FormatTokens& tokens);

/// `(i, j) -> (j : dense, i : compressed)`, perhaps with names for the levels.
Format parse_level_map(FormatTokens& tokens);

/// The map of an older MLIR encoding, which says what each level holds. Such an encoding lists the
/// level kinds separately.
struct AffineMap {
  int inputs = 0;
  std::vector<Level> results;  ///< Without kinds.
};

/// `affine_map<(i, j) -> (j, i)>`
AffineMap parse_affine_map(FormatTokens& tokens);

/// `["compressed-nu", "singleton"]`. The levels have no axes yet.
std::vector<Level> parse_level_types(FormatTokens& tokens);

/// The results of `first`, in the order that a permutation gives them.
AffineMap reordered(const AffineMap& first, const AffineMap& permutation);

/// Levels of these kinds for the map's results, or without a map for the axes in order.
Format with_kinds(const std::optional<AffineMap>& map, const std::vector<Level>& kinds);

/// Throws for an MLIR slice, which may be spelled inside a map or as a separate field.
[[noreturn]] void refuse_slices();

}  // namespace fibril
