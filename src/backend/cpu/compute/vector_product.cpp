#include "backend/cpu/compute/vector_product.h"

#include <ranges>

#include "backend/cpu/simd/columns.h"

namespace fibril::cpu {
namespace {

template <class Position, class Index, class Value>
void sum_rows(const Storage& matrix, const Value* vector, Range rows, double* sums) {
  const auto* positions = static_cast<const Position*>(matrix.positions(1).data());
  const auto* columns = static_cast<const Index*>(matrix.coordinates(1).data());
  const auto* values = static_cast<const Value*>(matrix.values().data());
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    double sum = 0;
    for (std::size_t i = positions[row]; i < positions[row + 1]; ++i) {
      sum += double{values[i]} * vector[columns[i]];
    }
    sums[row] = sum;
  }
}

}  // namespace

Array multiply_vector(const Tensor& matrix, const Array& vector) {
  const Storage& storage = matrix.storage();
  const Array& positions = storage.positions(1);
  const Buffer sums(Dtype::float64, storage.level_sizes()[0]);
  // Threads get whole rows, with about equally many rows and entries together.
  const auto row_at = [&](std::int64_t work) {
    const auto rows = std::views::iota(std::int64_t{0}, sums.size());
    const auto is_before = [&](std::int64_t row) { return row + index_at(positions, row) < work; };
    return static_cast<std::int64_t>(std::ranges::partition_point(rows, is_before) - rows.begin());
  };
  for_each_part(sums.size() + matrix.nnz(), [&](Range work) {
    const Range rows{row_at(work.begin), row_at(work.end)};
    visit_index(itemsize(positions.dtype()), [&]<class Position>() {
      visit_index(itemsize(storage.coordinates(1).dtype()), [&]<class Index>() {
        if (vector.dtype() == Dtype::float32) {
          sum_rows<Position, Index>(storage, vector.as<float>().data(), rows, sums.data<double>());
        } else {
          sum_rows<Position, Index>(storage, vector.as<double>().data(), rows, sums.data<double>());
        }
      });
    });
  });
  return sums.array();
}

}  // namespace fibril::cpu
