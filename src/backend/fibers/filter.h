// Dropping entries, and giving them new coordinates within their fibers.
#pragma once

#include <optional>

#include "backend/fibers/fibers.h"

namespace fibril::fibers {

/// Without the entries that equal `fill`.
Fibers prune(const Fibers& source, const Scalar& fill);

/// Coordinate k of the result is coordinate picks[k] of the source. The picks are int64, and may
/// repeat. It takes a table as long as the source's extent. Nothing if the entries are too many.
std::optional<Fibers> pick_inner(const Fibers& source, const Array& picks);

}  // namespace fibril::fibers
