#include "cpu/layout/entries/listed_entries.h"

#include <fibril/scalar.h>

#include "core/listing.h"
#include "cpu/layout/entries/integers.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {

class ListedEntries::ListReader final : public Reader {
 public:
  explicit ListReader(const ListedEntries& list) : list_(list) {}

  void read(Range range, std::span<Column> columns) override {
    for (std::size_t axis = 0; axis < columns.size(); ++axis) {
      Column& column = columns[axis];
      if (column.room == nullptr) continue;
      column.data = column.room;  // Never the caller's memory, which may change once checked.
      list_.check_and_copy(axis, range, column.room);
    }
  }

  const void* values(Range range, void* room) override {
    const ArrayView from = list_.values_;
    if (from.stride() == 1 && from.dtype() == list_.dtype()) return address_of(from, range.begin);
    cast_elements(from, range, list_.dtype(), room);
    return room;
  }

 private:
  const ListedEntries& list_;
};

ListedEntries::ListedEntries(std::vector<ArrayView> coords, ArrayView values, Shape shape,
                             Dtype dtype)
    : Entries(values.size(), dtype, widths_for(shape)),
      coords_(std::move(coords)),
      values_(values),
      shape_(std::move(shape)) {
  check_lists(coords_, values, shape_);
  for (std::size_t axis = 0; axis < coords_.size(); ++axis) {
    // Plans never read a coordinate that can only be zero, so such a column is checked here.
    if (shape_[axis] <= 1) {
      for_each_part(size(), [&](Range part) { check_and_copy(axis, part, nullptr); });
    }
  }
}

void ListedEntries::check_and_copy(std::size_t axis, Range range, void* to) const {
  const ArrayView from = coords_[axis];
  if (const auto bad = copy_checked(from, range, shape_[axis], to, widths()[axis])) {
    refuse_coordinate(*bad, {from.dtype(), address_of(from, *bad)}, axis, shape_);
  }
}

std::unique_ptr<Reader> ListedEntries::reader() const {
  return std::make_unique<ListReader>(*this);
}

}  // namespace fibril::cpu
