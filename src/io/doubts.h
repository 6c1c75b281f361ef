// Signs that the rows of a file with no header are not all entries with a value.
#pragma once

#include <cstdint>
#include <optional>

#include "io/rows.h"

namespace fibril::io {

/// Whether the first and last names are those of an edge's two ends, like `from` and `to`.
bool names_ends_of_edge(const Fields& lowercase_names);

/// Whether every value could be a coordinate as well.
bool has_only_whole_values(const Rows& rows);

/// What a file's first rows say about the others, if they are a header.
struct HeaderClaim {
  std::int64_t header_rows;
  std::int64_t count;
  Shape shape;
};

/// Whether the file bears the claim out. `rows` are all its rows, or those of its first part. The
/// other parts are then read too, one at a time, for as long as the claim holds.
bool bears_out(const TextInput& input, const RowFormat& format, const Rows& rows,
               const HeaderClaim& claim);

}  // namespace fibril::io
