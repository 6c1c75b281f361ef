// Taking hold of sorted coordinates that another thread may be writing to.
#pragma once

#include <optional>
#include <vector>

#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// A copy of every column, if the entries strictly increase in it. Gives up at the first sign that
/// they do not, so unsorted entries cost next to nothing.
std::optional<std::vector<Array>> copy_if_canonical(const Entries& entries);

}  // namespace fibril::cpu
