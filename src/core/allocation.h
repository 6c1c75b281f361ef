// Getting memory for arrays, and keeping a little of what is freed for the next call.
#pragma once

#include <cstddef>
#include <memory>

namespace fibril {

/// All but the smallest blocks start on a cache line, so that no vector or dense row straddles two
/// lines without need. Large blocks start on a huge page, which faults in ten times as fast as
/// small pages do.
std::shared_ptr<void> allocate(std::size_t bytes, bool zeroed);

}  // namespace fibril
