// The order stage: a stable radix sort on packed keys of any length.
//
// Partition passes cut the entries into segments that fit in cache, splitting again wherever skew
// leaves a bucket too big. Each segment is then sorted on the bits that still vary within it.
#pragma once

#include <fibril/create.h>

#include <optional>
#include <vector>

#include "core/layout.h"
#include "cpu/lanes.h"
#include "plan/ordering.h"

namespace fibril::cpu {

class SortedEntries final : public Entries {
 public:
  /// `source` has a column for each of the layout's levels. Without a rule, duplicates stay.
  static SortedEntries sort(const Entries& source, const Layout& layout, Ordering ordering,
                            std::optional<Duplicates> duplicates = std::nullopt);

  std::unique_ptr<Reader> reader() const override;
  Array shared_values() const override;

 private:
  class KeyReader;

  /// Combining duplicates leaves a gap at the end of a segment. These are the stretches between.
  struct Stretches {
    std::vector<std::int64_t> starts;  ///< Among the entries, and last their number.
    std::vector<std::int64_t> places;  ///< In the lanes.
  };

  SortedEntries(const Layout& layout, KeyLayout key, Lanes lanes, Stretches stretches);

  KeyLayout key_;
  Lanes lanes_;
  Stretches stretches_;
};

}  // namespace fibril::cpu
