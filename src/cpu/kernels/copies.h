// Sending each entry to any number of new coordinates on one axis.
#pragma once

#include <fibril/array.h>

#include "core/parallel.h"

namespace fibril::cpu {

/// Both arrays are int64, with an element for each copy.
struct Copies {
  Array sources;      ///< The entry that each copy comes from.
  Array coordinates;  ///< The new coordinate of each copy.
};

/// Lists the copies of entries that have these coordinates. `destinations` maps an old coordinate
/// to its range of new ones. Throws OutOfMemory unless `bytes_each` bytes are available for every
/// copy. O(entries + copies).
Copies copies_of(const Array& coordinates, FunctionRef<Range(std::int64_t)> destinations,
                 int bytes_each);

}  // namespace fibril::cpu
