// Making a matrix of entries in any order: a counting pass deals them to their fibers, and each
// fiber is then put in order in cache.
#pragma once

#include <fibril/create.h>

#include "core/layout.h"
#include "cpu/kernels/fibers.h"
#include "cpu/layout/entries/entries.h"

namespace fibril::fibers {

/// Whether that is faster than the stream's sort, judged by a few stretches of the entries.
bool is_worth_dealing(const cpu::Entries& entries, const Layout& target);

/// The entries have a column for each axis, and each is read once. Unless `inverse` is null, it
/// gets each one's place in the result.
Fibers assemble_matrix(const cpu::Entries& entries, const Layout& target, Duplicates rule,
                       std::int64_t* inverse);

}  // namespace fibril::fibers
