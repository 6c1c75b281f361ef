// The dense operands of a product, as kernels read them.
#pragma once

#include <vector>

#include "cuda/columns.cuh"

namespace fibril::cuda {

/// An array as a row for each entry.
struct FactorRows {
  template <class Cell>
  FIBRIL_KERNEL const Cell* row(std::int64_t entry) const {
    return static_cast<const Cell*>(cells) + (rows[entry] * row_stride);
  }
  FIBRIL_KERNEL std::int64_t offset(std::int64_t column) const {
    return columns[column] * column_stride;
  }

  const void* cells = nullptr;
  Column rows;
  std::int64_t row_stride = 0;
  Column columns;
  std::int64_t column_stride = 0;
};

inline constexpr int most_factors = 16;
using FactorTable = Table<FactorRows, most_factors>;

/// Builds a table, and keeps its arrays alive.
class Factors {
 public:
  /// Indices that are weighted and added up.
  struct Offsets {
    std::span<const Array> indices;
    Shape strides;
    std::int64_t count;
  };

  void add(const Array& cells, const Offsets& rows, const Offsets& columns) {
    const Call reads(held_.emplace_back(cells));
    if (table_.size() == most_factors) refuse_on_gpu("a product of more than 16 dense operands");
    const auto [row_indices, row_stride] = flatten(rows);
    const auto [column_indices, column_stride] = flatten(columns);
    table_.push_back({cells.address(), row_indices, row_stride, column_indices, column_stride});
  }

  const FactorTable& table() const { return table_; }

 private:
  /// Combines the indices into one column and a stride. If only one index has a nonzero stride, its
  /// array is used without a copy.
  std::pair<Column, std::int64_t> flatten(const Offsets& offsets) {
    const auto& [indices, strides, count] = offsets;
    const auto moving = std::ranges::count_if(strides, std::identity{});
    if (moving == 0) return {{}, 0};
    if (moving > 1) return {held_.emplace_back(weighted_sum(indices, strides, count)), 1};
    const auto only = std::ranges::find_if(strides, std::identity{});
    return {held_.emplace_back(indices[only - strides.begin()]), *only};
  }

  FactorTable table_;
  std::vector<Array> held_;
};

}  // namespace fibril::cuda
