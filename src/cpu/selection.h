// Compaction without a copy: which of a tensor's slots to read.
#pragma once

#include <fibril/scalar.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/layout.h"
#include "cpu/entries.h"

namespace fibril::cpu {

struct Filter {
  /// Drops the entries that equal this.
  std::optional<Scalar> fill{};

  /// Drops the entries outside this shape.
  std::optional<Shape> window{};
};

/// One bit for each slot, with running counts that find the n-th set bit quickly.
class Selection {
 public:
  /// Selects the slots that are inside the layout's shape and pass the filter. Gives nothing if all
  /// do. `slots` has a column for each level.
  static std::optional<Selection> of(const Entries& slots, const Layout& layout,
                                     const Filter& filter);

  std::int64_t size() const { return selected_before_.back(); }

  /// Writes the slots of a range of the selected entries. May write `overrun` more.
  void list_slots(Range range, std::int64_t* slots) const;
  static constexpr int overrun = 4;

 private:
  explicit Selection(std::int64_t slots);
  void record(Range block, std::uint8_t* flags);

  Buffer words_;
  std::vector<std::int64_t> selected_before_;  // By block.
};

}  // namespace fibril::cpu
