// Sending each entry to any number of new coordinates on one axis.
#pragma once

#include <fibril/array.h>

#include "core/parallel.h"

namespace fibril::cpu {

/// Both are int64, with an element for each copy.
struct Copies {
  Array sources;      ///< The entry that it is a copy of.
  Array coordinates;  ///< Its new coordinate.
};

/// `destinations` gives the new coordinates for an old one. Throws OutOfMemory unless there are
/// `bytes_each` for every copy. O(entries + copies).
Copies copies_of(const Array& coordinates, FunctionRef<Range(std::int64_t)> destinations,
                 int bytes_each);

}  // namespace fibril::cpu
