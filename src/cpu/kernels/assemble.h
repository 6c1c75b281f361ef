// Building a matrix from entries in any order. A counting sort groups the entries by fiber, and
// each fiber is then sorted in cache.
#pragma once

#include <fibril/create.h>

#include "core/layout.h"
#include "cpu/kernels/fibers.h"
#include "cpu/layout/entries/entries.h"

namespace fibril::fibers {

/// Whether `assemble_matrix` should be faster than the layout pipeline's sort. The answer comes
/// from a few samples of the entries.
bool is_worth_dealing(const cpu::Entries& entries, const Layout& target);

/// The canonical fibers of `target`, with duplicates combined by `rule`. `entries` has a column for
/// each axis, and each coordinate is read only once. Unless `inverse` is null, inverse[i] is set to
/// the position of entry i in the result. O(fibers + entries).
Fibers assemble_matrix(const cpu::Entries& entries, const Layout& target, Duplicates rule,
                       std::int64_t* inverse);

}  // namespace fibril::fibers
