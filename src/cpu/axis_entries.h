// A tensor's entries by axis, whatever its format.
#pragma once

#include "cpu/remapped_entries.h"
#include "cpu/stored_entries.h"

namespace fibril::cpu {

/// In storage order, with a column for each axis. The tensor must outlive it.
class AxisEntries final : public Entries {
 public:
  explicit AxisEntries(const Tensor& tensor)
      : Entries(tensor.nnz(), tensor.dtype(), widths_for(tensor.shape())),
        stored_(StoredEntries::of(tensor)),
        remap_(plan_remap(layout_of(tensor), {tensor.shape(), Format()}, Order::row_major)),
        by_axis_(stored_, remap_) {}

  std::unique_ptr<Reader> reader() const override { return by_axis_.reader(); }
  Array shared_column(int axis) const override { return by_axis_.shared_column(axis); }
  Array shared_values() const override { return by_axis_.shared_values(); }

 private:
  StoredEntries stored_;
  Remap remap_;
  RemappedEntries by_axis_;
};

}  // namespace fibril::cpu
