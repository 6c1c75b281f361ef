// The loops of a product with a sliced matrix. A row's steps are summed in order, and then its
// tail.
#include <array>
#include <cstring>

#include "cpu/kernels/executor.h"
#include "cpu/kernels/number_types.h"
#include "cpu/simd/strip.h"
#include "functions/sums.h"
#include "linalg/sliced_matrix.h"
#include "plan/kernels.h"

namespace fibril::linalg {
namespace {

using fibers::Index32;
using Columns = Slice8::Columns;

template <class T>
T read_words(const std::uint16_t* words) {
  T value;
  std::memcpy(&value, words, sizeof(T));
  return value;
}

/// One slice, where its arrays lie. Its entries are numbered in the order that they are stored.
template <class Stored>
struct SliceView : Slice8 {
  const std::uint16_t* words;
  const Stored* values;
  const std::uint16_t* places;
  const Index32* tail_lengths;
  std::int64_t first_row;  ///< The first row of the slice's window.
  int rows;

  template <Columns Kind>
  std::int64_t column(std::int64_t entry) const {
    if constexpr (Kind == Columns::near) return words[entry];
    if constexpr (Kind == Columns::far) return read_words<Index32>(words + (2 * entry));
    return read_words<Index32>(words + (2 * (entry >> 3))) + (entry & 7);
  }

  /// Calls `work(a constant for the kind of columns)`.
  template <class Work>
  auto visit(Work work) const {
    if (columns == Columns::near) return work(std::integral_constant<Columns, Columns::near>{});
    if (columns == Columns::far) return work(std::integral_constant<Columns, Columns::far>{});
    return work(std::integral_constant<Columns, Columns::diagonal>{});
  }
};

/// Calls `work(slice)` for each slice of these windows. `work` must return the number of entries in
/// the slice.
template <class Stored, class Work>
void for_slices(const SlicedMatrix& matrix, Range windows, Work work) {
  for (std::int64_t window = windows.begin; window < windows.end; ++window) {
    const Range rows{matrix.first_rows[window], matrix.first_rows[window + 1]};
    const auto* words = matrix.words.data<std::uint16_t>() + (2 * matrix.first_entries[window]);
    const auto* values = matrix.values.data<Stored>() + matrix.first_entries[window];
    for (std::int64_t row = rows.begin; row < rows.end; row += Slice8::lanes) {
      const Slice8 slice = matrix.slices[row / Slice8::lanes];
      const std::int64_t entries = work(SliceView<Stored>{
          slice, words, values, matrix.places.data<std::uint16_t>() + row,
          matrix.tail_lengths.data<Index32>() + row, rows.begin,
          static_cast<int>(std::min<std::int64_t>(Slice8::lanes, rows.end - row))});
      values += entries;
      words += slice.columns == Columns::diagonal
                   ? entries / 4
                   : entries * (slice.columns == Columns::far ? 2 : 1);
    }
  }
}

/// One slice times a vector. The lanes of a register are the slice's rows.
template <Columns Kind, class Sum, class Stored, class Cell>
std::int64_t multiply_vector(const SliceView<Stored>& slice, const Cell* x, Cell* y) {
  constexpr int lanes = 32 / sizeof(Sum);
  constexpr int registers = Slice8::lanes / lanes;
  using Vector = cpu::Register<Sum, lanes>::Type;
  x += slice.base;
  Vector totals[registers]{};  // NOLINT(*-avoid-c-arrays): std::array would drop the vector type
  std::int64_t entry = 0;
  for (; entry < std::int64_t{slice.steps} * Slice8::lanes; entry += Slice8::lanes) {
    __builtin_prefetch(slice.values + entry + 256);
    cpu::unrolled<registers>([&](int k) {
      const std::int64_t first = entry + (k * lanes);
      Vector values;
      Vector cells;
      if constexpr (Kind == Columns::diagonal) {
        cpu::load_lanes<Sum>(x + slice.template column<Kind>(entry) + (k * lanes), cells);
      } else {
        // Plain loads are at least as fast as the processor's gather, and on some far faster.
        cpu::unrolled<lanes>(
            [&](int lane) { cells[lane] = x[slice.template column<Kind>(first + lane)]; });
      }
      cpu::load_lanes<Sum>(slice.values + first, values);
      totals[k] += values * cells;
    });
  }
  std::array<Sum, Slice8::lanes> sums;
  cpu::unrolled<Slice8::lanes>([&](int lane) { sums[lane] = totals[lane / lanes][lane % lanes]; });
  y += slice.first_row;
  if (!slice.has_tails && slice.rows == Slice8::lanes) [[likely]] {
    cpu::unrolled<Slice8::lanes>(
        [&](int lane) { y[slice.places[lane]] = static_cast<Cell>(sums[lane]); });
    return entry;
  }
  for (int lane = 0; lane < slice.rows; ++lane) {
    const std::int64_t end = entry + slice.tail_lengths[lane];
    const Sum tail = sum_of<Sum>(std::exchange(entry, end), end, [&](std::int64_t i) {
      return Sum{slice.values[i]} * x[slice.template column<Kind>(i)];
    });
    y[slice.places[lane]] = static_cast<Cell>(sums[lane] + tail);
  }
  return entry;
}

/// One slice times a strip of dense rows. As many rows advance together as there are registers for.
template <class Sum, class Stored, class Cell, class Strip>
std::int64_t multiply_strip(const SliceView<Stored>& slice, Strip strip, const Cell* x,
                            std::int64_t width, Cell* y) {
  using Cells = Strip::Cells;
  constexpr int together =
      std::bit_floor(Slice8::lanes / (sizeof(Cells) / sizeof(typename Strip::Vector)));
  const auto add = [&, rows = x + (slice.base * width)](Cells& total, std::int64_t entry) {
    const std::int64_t row =
        slice.visit([&](auto kind) { return slice.template column<kind>(entry); });
    Strip::template add_product<fibers::may_fuse<Cell>>(total, Strip::repeat(slice.values[entry]),
                                                        strip.load(rows + (row * width)));
  };
  const std::int64_t stepped = std::int64_t{slice.steps} * Slice8::lanes;
  std::int64_t tail = stepped;
  for (int first = 0; first < slice.rows; first += together) {
    std::array<Cells, together> totals{};
    for (std::int64_t entry = first; entry < stepped; entry += Slice8::lanes) {
      cpu::unrolled<together>([&](int k) { add(totals[k], entry + k); });
    }
    const std::array<Cells, together> held =
        totals;  // Copying lets `totals` stay in registers during the loop above.
    for (int lane = first; lane < std::min(first + together, slice.rows); ++lane) {
      Cells total = held[lane - first];
      if (slice.has_tails) {
        const std::int64_t begin = std::exchange(tail, tail + slice.tail_lengths[lane]);
        if (Strip::bytes <= widest_dealt_row && width * sizeof(Sum) <= widest_dealt_row) {
          total += deal_terms<Cells>(begin, tail, add);
        } else {
          for (std::int64_t entry = begin; entry < tail; ++entry) add(total, entry);
        }
      }
      strip.store(total, y + ((slice.first_row + slice.places[lane]) * width));
    }
  }
  return tail;
}

template <class Stored, class Cell, class Sum>
void multiply_windows(const SlicedMatrix& matrix, Range windows, const void* cells,
                      std::int64_t width, void* results) {
  const auto* x = static_cast<const Cell*>(cells);
  auto* y = static_cast<Cell*>(results);
  if (width == 1) {
    return cpu::vectorized([=, &matrix] {
      for_slices<Stored>(matrix, windows, [&](const SliceView<Stored>& slice) {
        return slice.visit([&](auto kind) { return multiply_vector<kind, Sum>(slice, x, y); });
      });
    });
  }
  // Wide rows take several strips, for which a window stays in cache.
  for (std::int64_t window = windows.begin; window < windows.end; ++window) {
    cpu::for_strips<Sum, 8, 7, 6, 5, 4, 3, 2, 1>(
        width, [=, &matrix](auto strip, std::int64_t column) {
          for_slices<Stored>(matrix, {window, window + 1}, [&](const SliceView<Stored>& slice) {
            return multiply_strip<Sum>(slice, strip, x + column, width, y + column);
          });
        });
  }
}

}  // namespace

void SlicedMatrix::multiply(const void* x, std::int64_t width, MutableArrayView y,
                            bool may_be_narrow) const {
  trace("multiply_sliced");
  auto* loop = multiply_windows<double, double, double>;
  if (values.dtype() == Dtype::float32) loop = multiply_windows<float, double, double>;
  if (y.dtype() == Dtype::float32)
    loop = may_be_narrow ? multiply_windows<float, float, float>
                         : multiply_windows<float, float, double>;
  fibers::Shares(costs_before.data(), std::ssize(first_rows) - 1, 1 + (width / 4))
      .run([&](int, Range windows) { loop(*this, windows, x, width, y.data()); });
}

}  // namespace fibril::linalg
