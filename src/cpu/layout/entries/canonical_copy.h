// Copying sorted coordinates safely while another thread may be writing to them.
#pragma once

#include <optional>
#include <vector>

#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// A copy of every column, if the copied entries are strictly increasing. Returns nothing at the
/// first sign that they are not, so unsorted entries cost next to nothing.
std::optional<std::vector<Array>> copy_if_canonical(const Entries& entries);

}  // namespace fibril::cpu
