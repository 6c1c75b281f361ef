// The read stage, for coordinates as a user gives them.
#pragma once

#include <fibril/shape.h>

#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// One array per axis, of any integer dtype and stride. Each tile is checked against the shape as
/// it is read, and its values are cast to `dtype`. Another thread may be writing to the arrays, so
/// two reads of a tile need not agree.
class ListedEntries final : public Entries {
 public:
  /// Throws unless there is one integer array per axis, as long as the values.
  ListedEntries(std::vector<ArrayView> coords, ArrayView values, Shape shape, Dtype dtype);

  std::unique_ptr<Reader> reader() const override;

 private:
  class ListReader;

  void check_and_copy(std::size_t axis, Range range, void* to) const;

  std::vector<ArrayView> coords_;
  ArrayView values_;
  Shape shape_;
};

}  // namespace fibril::cpu
