// A real matrix in slices of eight rows, which are multiplied in step with one another.
//
// A loop over one short row of CSR ends in a mispredicted branch, and each addition waits for the
// one before. Here the rows of a window are sorted by length, so that the eight of a slice are
// about equally long. This is SELL-C-sigma (Kreutzer and others, 2014), but without its padding,
// which would turn an infinity in the operand into NaN: what a row has beyond the slice's shortest
// is its *tail*, and follows the slice as a plain run.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/kernels/fibers.h"

namespace fibril::linalg {

struct Slice8 {
  static constexpr int lanes = 8;

  /// How the columns are stored, in words of 16 bits.
  enum class Columns : std::uint8_t {
    near,      ///< One word for each entry, counted from `base`.
    far,       ///< Two words for each entry.
    diagonal,  ///< Two words for each step, whose eight columns are consecutive. There is no tail.
  };

  std::int32_t steps;  ///< The length of the shortest row. A step has one entry of each row.
  std::int32_t base;
  Columns columns;
  bool has_tails;
};

struct SlicedMatrix {
  /// `rows` must have a table of starts, fewer than 2^31 columns, and float32 or float64 values.
  /// O(entries).
  explicit SlicedMatrix(const fibers::Fibers& rows);

  /// An upper bound on the bytes that a sliced matrix of this size takes.
  static std::int64_t bytes_for(std::int64_t rows, std::int64_t entries, Dtype dtype);
  std::int64_t nbytes() const;

  /// y = matrix @ x, for row-major rows of `width` cells. Both are float64, or float32 if the
  /// matrix is. Sums are float64 unless they `may_be_narrow`. O(entries * width).
  void multiply(const void* x, std::int64_t width, MutableArrayView y, bool may_be_narrow) const;

  // Each of these three vectors has an element for every window, and one more for the end.
  std::vector<std::int64_t> first_rows;
  std::vector<std::int64_t> first_entries;
  std::vector<std::int64_t> costs_before;

  std::vector<Slice8> slices;
  Buffer places;        ///< For each lane of each slice, its row within the window, as uint16.
  Buffer tail_lengths;  ///< The length of each lane's tail, as int32.
  /// The encoded columns. A window's words start at twice the index of its first entry, so there
  /// may be a gap before the next window.
  Buffer words;
  Buffer values;  ///< The values, as float32 if that loses nothing.
};

}  // namespace fibril::linalg
