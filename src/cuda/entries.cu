#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {
namespace {

/// Compares entries with the ones before them, on some of their columns.
class Steps {
 public:
  explicit Steps(std::span<const Array> columns) {
    for (const Array& column : columns) columns_.push_back(column);
  }

  FIBRIL_KERNEL int columns() const { return columns_.size(); }

  /// For each entry, 1 if column c is greater than at the previous entry, -1 if it is less, and
  /// else 0. The first entry gets 0.
  FIBRIL_KERNEL Batch<int> in_column(int c, const Indices& at) const {
    const Indices own = columns_[c][at];
    const Indices previous =
        columns_[c][each([&](int k) { return std::max<std::int64_t>(at[k] - 1, 0); })];
    return each([&](int k) { return int{own[k] > previous[k]} - int{own[k] < previous[k]}; });
  }

 private:
  Table<Column> columns_;
};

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
    Batch<bool> differs = each([&](int k) { return at[k] == 0; });
    for (int c = 0; c < steps.columns(); ++c) {
      const Batch<int> step = steps.in_column(c, at);
      differs = each([&](int k) { return differs[k] || step[k] != 0; });
    }
    is_head.set(at, differs);
  });
  return flags;
}

/// Sets findings[c] if the entries decrease anywhere when compared from column c on. Sets the last
/// finding if any entry is not greater than the previous entry.
void Disorder::look_for(const Entries& entries, std::int64_t* findings) {
  const Steps steps(entries.columns);
  for_each_batch(entries.size(), [=] FIBRIL_KERNEL(const Indices& at) {
    Batch<int> from_here{};
    for (int c = steps.columns() - 1; c >= 0; --c) {
      const Batch<int> step = steps.in_column(c, at);
      from_here = each([&](int k) { return step[k] != 0 ? step[k] : from_here[k]; });
      for (const int one : from_here) raise_to(findings + c, one < 0);
    }
    for (int k = 0; k < batch_size; ++k) {
      raise_to(findings + steps.columns(), at[k] > 0 && from_here[k] <= 0);
    }
  });
}

Disorder::Disorder(std::span<const std::int64_t> found) : may_repeat(found.back() != 0) {
  while (unsettled + 1 < std::ssize(found) && found[unsettled] != 0) ++unsettled;
}

}  // namespace fibril::cuda
