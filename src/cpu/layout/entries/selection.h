// Compaction without a copy: which of a tensor's slots to read.
#pragma once

#include <fibril/scalar.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/layout.h"
#include "cpu/layout/entries/entries.h"
#include "plan/region.h"

namespace fibril::cpu {

/// The cells where one level's coordinate exceeds another's by `least` to `most`.
struct Band {
  int row_level = 0;
  int column_level = 1;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

struct Filter {
  /// Drops the entries that equal this value.
  std::optional<Scalar> fill{};

  /// Drops the entries outside these windows. The list is empty, or has a window within each axis.
  std::vector<Window> windows{};

  std::optional<Band> band{};
};

/// One bit for each slot, with running counts that find the n-th set bit quickly.
class Selection {
 public:
  /// Selects the slots that are inside the layout's shape and pass the filter. Returns nothing if
  /// every slot is selected. `slots` has a column for each level, and starts at slot `first`.
  static std::optional<Selection> of(const Entries& slots, std::int64_t first, const Layout& layout,
                                     const Filter& filter);

  std::int64_t size() const { return selected_before_.back(); }

  /// Writes the slots of a range of the selected entries. May write `overrun` elements past the
  /// end.
  void list_slots(Range range, std::int64_t* slots) const;
  static constexpr int overrun = 4;

 private:
  explicit Selection(Range slots);
  void record(Range block, std::uint8_t* flags);

  std::int64_t first_;
  Buffer words_;
  std::vector<std::int64_t> selected_before_;  // The number of selected slots before each block.
};

}  // namespace fibril::cpu
