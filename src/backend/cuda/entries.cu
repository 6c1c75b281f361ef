#include "backend/cuda/columns.cuh"
#include "backend/cuda/entries.h"

namespace fibril::cuda {
namespace {

/// Compares entries with the ones before them, on some of their columns.
class Steps {
 public:
  explicit Steps(std::span<const Array> columns) {
    for (const Array& column : columns) columns_.push_back(column);
  }

  /// Above zero for a rise, and below it for a fall. The first entry rises.
  FIBRIL_KERNEL Indices operator[](const Indices& at) const {
    const Indices before = each([&](int k) { return std::max<std::int64_t>(at[k] - 1, 0); });
    Indices steps = each([&](int k) { return std::int64_t{at[k] == 0}; });
    for (int c = 0; c < columns_.size(); ++c) {
      const Indices own = columns_[c][at];
      const Indices previous = columns_[c][before];
      steps = each([&](int k) { return steps[k] != 0 ? steps[k] : own[k] - previous[k]; });
    }
    return steps;
  }

 private:
  Table<Column> columns_;
};

bool has_step_below(std::int64_t least, std::span<const Array> columns, std::int64_t count) {
  const Steps steps(columns);
  const auto is_below = [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices step = steps[at];
    return each([&](int k) { return step[k] < least; });
  };
  return first_where(count, is_below).has_value();
}

}  // namespace

Entries Entries::at(const Array& positions) const {
  Entries picked{columns, gather(values, positions)};
  for (Array& column : picked.columns) column = gather(column, positions);
  return picked;
}

Array Entries::flag_heads(int column_count) const {
  const Steps steps({columns.begin(), columns.begin() + column_count});
  const Array flags = allocate(Dtype::uint8, size());
  const Column is_head(flags);
  for_each_batch(size(), [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices step = steps[at];
    is_head.set(at, each([&](int k) { return step[k] != 0; }));
  });
  return flags;
}

int Entries::unsettled_columns() const {
  int count = 0;
  while (count < std::ssize(columns) &&
         has_step_below(0, std::span(columns).subspan(count), size())) {
    ++count;
  }
  return count;
}

bool Entries::is_canonical() const { return !has_step_below(1, columns, size()); }

}  // namespace fibril::cuda
