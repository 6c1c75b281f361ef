// Where sorted entries are cut into fibers.
#pragma once

#include <vector>

#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// A fiber is a run of entries that agree on their first few coordinates, the *outer* ones.
struct Outline {
  Array starts;  ///< Each fiber's first entry, followed by the number of entries. Int32 or int64.

  /// The outer coordinates of each fiber, by level. Without them the outline is a *table*: it has a
  /// fiber, perhaps empty, for each cell of the outer levels, in row-major order.
  std::vector<Array> outer{};

  std::int64_t count() const { return starts.size() - 1; }
};

/// Lists the fibers of entries that are sorted on their first `columns` columns. It reads those
/// columns twice. With no columns, all the entries are one fiber.
Outline list_fibers(const Entries& entries, int columns);

/// The starts of a single fiber: {0, entries}.
Array one_run_of(std::int64_t entries);

}  // namespace fibril::cpu
