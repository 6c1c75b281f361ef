// The pipeline's stages. On a GPU each is a pass over whole arrays, which it shares where it can.
#pragma once

#include <fibril/create.h>

#include <span>
#include <vector>

#include "core/tensor.h"
#include "plan/layout_plan.h"

namespace fibril::cuda {

struct Entries {
  std::vector<Array> columns;
  Array values;

  std::int64_t size() const { return values.size(); }

  /// Those at these positions, or all of them without any.
  Entries at(const Array& positions) const;

  /// A byte for each entry: whether it differs from the one before in the first few columns.
  Array flag_heads(int column_count) const;

  /// How many leading columns a stable sort needs to put them in order. The rest already are.
  int unsettled_columns() const;

  /// Whether they strictly increase.
  bool is_canonical() const;
};

/// The slots inside the shape, by level. Given a fill, only those that differ from it.
Entries stored_entries(const Layout& layout, std::span<const LevelArrays> levels,
                       const Array& values, const Scalar* fill = nullptr);

/// A user's arrays, checked. They are borrowed where they can be read as they lie.
Entries listed_entries(std::span<const ArrayView> coords, ArrayView values, const Shape& shape,
                       Dtype dtype);

Entries remapped(const Entries& source, const Remap& remap);

/// Sorted stably on the first few of the layout's levels.
Entries sorted(const Entries& source, const Layout& layout, int levels);

/// Sorted entries with one for each cell.
Entries without_duplicates(const Entries& source, const Layout& layout, Duplicates rule);

/// The entries have a column for each of the layout's levels, and name each cell at most once.
Arrays assemble_levels(const Entries& entries, const Layout& layout, const Scalar& fill,
                       Sorted sorted);

/// The same for dense levels only, into the caller's cells.
void assemble_dense(const Entries& entries, const Layout& layout, const Scalar& fill, Sorted sorted,
                    ArrayView cells);

/// A contiguous copy, as NumPy's `astype` makes it.
Array cast_array(ArrayView from, Dtype dtype);

/// The same, but borrowed if it already is one.
Array as_contiguous(ArrayView from, Dtype dtype);

/// A byte for each value: whether it differs from the fill.
Array flag_non_fills(const Array& values, const Scalar& fill);

void fill_all(const Scalar& value, ArrayView to);

}  // namespace fibril::cuda
