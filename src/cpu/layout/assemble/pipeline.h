// The one pipeline behind every layout change: read, remap, order, assemble.
#pragma once

#include <fibril/create.h>

#include <optional>
#include <span>

#include "core/tensor.h"
#include "cpu/layout/entries/entries.h"
#include "cpu/layout/entries/listed_entries.h"
#include "cpu/layout/entries/selection.h"
#include "plan/layout_plan.h"

namespace fibril::cpu {

/// A tensor of canonical arrays, with its entries counted.
Tensor make_tensor(Layout layout, Arrays arrays, const Scalar& fill);

/// A tensor in which every cell holds the fill.
Tensor empty_tensor(Layout target, const Scalar& fill);

/// Carries out a plan for the tensor's layout and `target`, on the entries that pass the filter.
Tensor change_layout(const Tensor& source, const LayoutPlan& plan, Layout target,
                     Filter filter = {});

/// A tensor of entries that are canonical for `source`.
Tensor build_sorted(const Entries& entries, const Layout& source, Layout target,
                    const Scalar& fill);

/// A tensor of entries in any order, whose columns are the levels of `source`.
Tensor build(const Entries& entries, const Layout& source, Layout target, const Scalar& fill,
             Duplicates duplicates);

/// Like the `build` above, for a caller's arrays, which may change between two passes over them.
Tensor build(const ListedEntries& entries, const Layout& source, Layout target, const Scalar& fill,
             Duplicates duplicates);

}  // namespace fibril::cpu
