// The pipeline's stages. On a GPU each is a pass over whole arrays, which it shares where it can.
#pragma once

#include <fibril/create.h>

#include <optional>
#include <span>
#include <vector>

#include "core/tensor.h"
#include "cuda/primitives.h"
#include "plan/layout_plan.h"

namespace fibril::cuda {

struct Entries {
  std::vector<Array> columns;
  Array values;

  std::int64_t size() const { return values.size(); }

  /// The entries at these positions, or all entries if `positions` is absent.
  Entries at(const Array& positions) const;

  /// A byte for each entry: whether it differs from the one before in the first few columns.
  Array flag_heads(int column_count) const;
};

/// How far some entries are from being sorted.
struct Disorder {
  /// The number of findings that `look_for` writes for this many columns.
  static int findings(std::size_t columns) { return static_cast<int>(columns) + 1; }
  static void look_for(const Entries& entries, std::int64_t* findings);
  explicit Disorder(std::span<const std::int64_t> found);

  /// How many leading columns a stable sort must sort on. The entries are already in order on the
  /// remaining columns.
  int unsettled = 0;
  bool may_repeat;  ///< False if the entries strictly increase.
};

/// The slots inside the shape, by level. Given a fill, only those that differ from it.
Entries stored_entries(const Layout& layout, std::span<const LevelArrays> levels,
                       const Array& values, const Scalar* fill = nullptr);
Entries stored_entries(const Tensor& tensor, bool prune = false);

/// The tensor's entries with a column for each axis, in storage order.
Entries entries_by_axis(const Tensor& tensor);

/// The parent of each of `count` nodes. Parent p starts at positions[p * stride].
Array expand_parents(const Array& positions, std::int64_t count, int stride = 1);

/// A user's indices, borrowed if they need no conversion. If index i is the first outside [0,
/// limit), `*finding` becomes indices.size() - i.
Array checked_indices(ArrayView indices, std::int64_t limit, std::int64_t* finding);

Entries remapped(const Entries& source, const Remap& remap);

/// Sorted stably on the first few of the layout's levels.
Entries sorted(const Entries& source, const Layout& layout, int levels);

/// Combines the duplicates among sorted entries by `rule`, leaving one entry for each cell.
Entries without_duplicates(const Entries& source, const Layout& layout, Duplicates rule);

/// The entries have a column for each of the layout's levels, and name each cell at most once.
Tensor make_tensor(const Entries& entries, const Layout& layout, const Scalar& fill,
                   Sorted sorted = Sorted::fully);

/// Like `make_tensor`, for a layout of dense levels only. Writes into the caller's cells.
void assemble_dense(const Entries& entries, const Layout& layout, const Scalar& fill, Sorted sorted,
                    ArrayView cells);

/// Remaps, orders and assembles entries that are canonical for the plan's source.
Tensor run_plan(Entries entries, const LayoutPlan& plan, const Layout& target, const Scalar& fill);

/// Like `run_plan`, for entries in any order. They have a column for each axis of `shape`, which
/// has as many cells as `target`. Without a rule, the entries must name no cell twice.
Tensor from_unsorted(const Entries& given, const Shape& shape, const Layout& target,
                     const Scalar& fill, std::optional<Duplicates> rule = {});

/// A contiguous array of that dtype, borrowed if it already is one.
Array as_contiguous(ArrayView from, Dtype dtype);

/// A byte for each value: whether it differs from the fill.
Array flag_non_fills(const Array& values, const Scalar& fill);

void fill_all(const Scalar& value, ArrayView to);

}  // namespace fibril::cuda
