#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/view.h"
#include "cpu/simd/columns.h"

namespace fibril::backend {
namespace {

/// Calls `visit(row, diagonal)` for each cell of the diagonals, in row-major order. Rows that no
/// diagonal crosses are skipped.
template <class Visit>
void for_cells_of(std::span<const Diagonal> diagonals, const Shape& shape, Visit visit) {
  // The diagonals in [first, last) cross the current row. Both bounds only ever decrease.
  std::size_t first = diagonals.size();
  std::size_t last = first;
  for (std::int64_t row = 0; row < shape[0] && last > 0; ++row) {
    if (first == last) row = std::max(row, -diagonals[last - 1].offset);
    while (first > 0 && diagonals[first - 1].offset >= -row) --first;
    for (const Diagonal& diagonal : diagonals.subspan(first, last - first)) visit(row, diagonal);
    if (diagonals[last - 1].offset == shape[1] - row - 1) --last;
  }
}

/// The rows, the columns and the values of one diagonal.
std::array<Array, 3> entries_of(const Diagonal& diagonal) {
  const auto [offset, length, values] = diagonal;
  const Array near = fibers::counting(length);
  const Array far = offset == 0 ? near : cpu::iota(length, std::abs(offset));
  const Array all =
      values.size() == length ? values : filled_buffer(first_of(values), length).array();
  return {offset < 0 ? far : near, offset < 0 ? near : far, all};
}

/// The rows, the columns and the values of several diagonals, which have `count` cells in all.
std::array<Array, 3> entries_of(std::span<const Diagonal> diagonals, const Shape& shape,
                                std::int64_t count, Dtype dtype) {
  const Buffer rows(index_dtype(std::ranges::max(shape)), count);
  const Buffer columns(rows.dtype(), count);
  const Buffer values(dtype, count);
  cpu::visit_column(rows.width(), [&]<class Coordinate>() {
    cpu::visit_width(values.width(), [&](auto size) {
      for_cells_of(
          diagonals, shape,
          [size, row_at = rows.data<Coordinate>(), column_at = columns.data<Coordinate>(),
           value_at = values.at(0)](std::int64_t row, const Diagonal& diagonal) mutable {
            const std::int64_t column = row + diagonal.offset;
            const std::int64_t place = diagonal.values.size() > 1 ? std::min(row, column) : 0;
            *row_at++ = row;
            *column_at++ = column;
            std::memcpy(value_at, elements<std::byte>(diagonal.values) + (place * size), size);
            value_at += size;
          });
    });
  });
  return {rows.array(), columns.array(), values.array()};
}

}  // namespace

Tensor from_diagonals(std::span<const Diagonal> diagonals, const Layout& target,
                      const Scalar& zero) {
  Natural cells;
  for (const Diagonal& diagonal : diagonals) cells += diagonal.length;
  const Dtype index = index_dtype(std::ranges::max(target.shape()));
  require_memory(cells * ((3 * itemsize(index)) + itemsize(zero.dtype())), "storing the diagonals");
  const auto [rows, columns, values] =
      diagonals.size() == 1 ? entries_of(diagonals[0])
                            : entries_of(diagonals, target.shape(), as_extent(cells), zero.dtype());
  const Tensor listed =
      fibers::tensor_of({rows, columns}, values, {target.shape(), Format()}, zero);
  const bool has_zeros = std::ranges::any_of(
      diagonals, [&](const Diagonal& diagonal) { return holds_fill(diagonal.values, zero); });
  return change_layout(listed, target, Order::row_major, has_zeros);
}

}  // namespace fibril::backend
