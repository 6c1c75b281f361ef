// A tensor's entries by axis, whatever its format.
#pragma once

#include <optional>

#include "cpu/layout/entries/remapped_entries.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/layout/sort/sorted_entries.h"

namespace fibril::cpu {

/// The entries are in storage order until `sort_on` is called. The tensor must outlive this object.
class AxisEntries final : public Entries {
 public:
  /// Gives the entries a column for each axis, or for each of `axes`.
  explicit AxisEntries(const Tensor& tensor);
  AxisEntries(const Tensor& tensor, const Axes& axes);

  /// Whether storage order is already that of the first few columns.
  bool is_sorted_on(int columns) const;

  /// Sorts stably on the first few columns, unless that is their order. Call it once at most.
  void sort_on(int columns);

  std::unique_ptr<Reader> reader() const override { return current_->reader(); }
  Array shared_column(int column) const override { return current_->shared_column(column); }
  Array shared_values() const override { return current_->shared_values(); }

 private:
  Shape extents_;
  StoredEntries stored_;
  Remap to_all_axes_;
  Remap to_columns_;
  RemappedEntries remapped_;
  std::unique_ptr<SortedEntries> sorted_;
  const Entries* current_ = &remapped_;
};

}  // namespace fibril::cpu
