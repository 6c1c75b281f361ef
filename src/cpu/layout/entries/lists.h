// Entries as whole arrays, for the operations that pick and repeat them.
#pragma once

#include <fibril/shape.h>

#include <span>
#include <vector>

#include "cpu/layout/entries/entries.h"

namespace fibril::cpu {

/// Entries in arrays that Fibril made, one for each column. The arrays are not checked, and may be
/// shared.
class ArrayEntries final : public Entries {
 public:
  ArrayEntries(std::vector<Array> columns, const Array& values);

  /// Cells without values.
  ArrayEntries(std::vector<Array> columns, std::int64_t size);

  std::unique_ptr<Reader> reader() const override;
  Array shared_column(int column) const override { return columns_[column]; }
  Array shared_values() const override { return values_; }

 private:
  ArrayEntries(std::vector<Array> columns, Array values, std::int64_t size);

  std::vector<Array> columns_;
  Array values_;
};

/// The `count` consecutive numbers from `first` on, as int64.
Array iota(std::int64_t count, std::int64_t first = 0);

/// first, first + step, and so on, as int64.
Array progression(std::int64_t first, std::int64_t step, std::int64_t count);

/// outer[i] * extent + inner[j] for every pair, row-major. All are int64.
Array ravel_grid(const Array& outer, const Array& inner, std::int64_t extent);

/// `unravel` turns row-major positions in a shape into a coordinate array for each axis. `ravel` is
/// the inverse, and returns int64.
std::vector<Array> unravel(const Array& positions, const Shape& shape);
Array ravel(std::vector<Array> columns, const Shape& shape);

/// Adds `addend` to each cell, treating the coordinates as the digits of a mixed-radix number. The
/// sums wrap around at the number of cells in the shape.
std::vector<Array> add_with_carry(std::vector<Array> columns, const Shape& addend,
                                  const Shape& shape);

/// `close_holes` renumbers positions as if the sorted positions `holes` were removed, and
/// `open_holes` is the inverse. All arrays are int64.
Array close_holes(const Array& positions, const Array& holes);
Array open_holes(const Array& positions, const Array& holes);

/// The numbers below `count` that are not among `some`, in order. All are int64.
Array all_but(const Array& some, std::int64_t count);

/// Where the booleans are true, as int64.
Array where_true(const Array& flags);

/// from[index[i]], for an int64 index.
Array pick(const Array& from, const Array& index);
std::vector<Array> pick(std::vector<Array> columns, const Array& index);

/// from[r] at each of the positions from starts[r] to starts[r + 1], which are int64.
Array repeat(const Array& from, const Array& starts);

/// The start of each of `count` runs, followed by their total length, given `length(run)`.
template <class Length>
Array starts_of(std::int64_t count, Length length) {
  const Buffer buffer(Dtype::int64, count + 1);
  auto* starts = buffer.data<std::int64_t>();
  const Parts parts(count);
  std::vector<std::int64_t> before(parts.size() + 1);
  parts.run([&](int part, Range runs) {
    std::int64_t total = 0;
    for (std::int64_t run = runs.begin; run < runs.end; ++run) {
      starts[run + 1] = total += length(run);
    }
    before[part + 1] = total;
  });
  for (int part = 0; part < parts.size(); ++part) before[part + 1] += before[part];
  parts.run([&](int part, Range runs) {
    for (std::int64_t& end : std::span(starts + runs.begin + 1, runs.size())) end += before[part];
  });
  starts[0] = 0;
  return buffer.array();
}

}  // namespace fibril::cpu
