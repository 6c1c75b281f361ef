// Loops over columns of indices and of values. Indices are never negative, so only their width
// matters here, and values are just 1, 2, 4, 8 or 16 bytes to move.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "core/buffer.h"
#include "core/parallel.h"

namespace fibril::cpu {

/// One column of a tile.
struct Column {
  int width = 8;  ///< 4 or 8 bytes.

  /// Where the coordinates are, once read: in `room`, or wherever they already lay.
  const void* data = nullptr;

  /// Where a reader may write the coordinates. Null if the column is not wanted.
  void* room = nullptr;

  template <class T>
  const T* as() const {
    return static_cast<const T*>(data);
  }

  std::uint64_t operator[](std::int64_t i) const {
    return width == 4 ? as<std::uint32_t>()[i] : as<std::uint64_t>()[i];
  }
};

/// Calls `visit.operator()<T>()` with the unsigned type of a tile's column.
template <class Visit>
decltype(auto) visit_column(int width, Visit visit) {
  return width == 4 ? visit.template operator()<std::uint32_t>()
                    : visit.template operator()<std::uint64_t>();
}

/// Like `visit_column`, but for stored indices, which may also have 1 or 2 bytes.
template <class Visit>
decltype(auto) visit_index(int width, Visit visit) {
  if (width == 1) return visit.template operator()<std::uint8_t>();
  if (width == 2) return visit.template operator()<std::uint16_t>();
  return visit_column(width, visit);
}

/// Calls `visit(width)` with a value's width as a compile-time constant.
template <class Visit>
decltype(auto) visit_width(int width, Visit visit) {
  switch (width) {
    case 1: return visit(std::integral_constant<std::size_t, 1>{});
    case 2: return visit(std::integral_constant<std::size_t, 2>{});
    case 4: return visit(std::integral_constant<std::size_t, 4>{});
    case 8: return visit(std::integral_constant<std::size_t, 8>{});
    default: return visit(std::integral_constant<std::size_t, 16>{});
  }
}

/// A worker's temporary columns, each with room for one tile of a sequence of `count` items.
class Scratch {
 public:
  Scratch(std::int64_t columns, std::int64_t count, int width = 8)
      : stride_((ceil_div(std::min(count, tuning.tile) * width, line) + 1) * line),
        bytes_(std::make_unique_for_overwrite<std::byte[]>(columns * stride_)) {}

  template <class T = void>
  T* column(std::int64_t index) const {
    return reinterpret_cast<T*>(bytes_.get() + (index * stride_));
  }

 private:
  // Columns are a cache line longer than needed, so that they do not compete for the same sets.
  static constexpr std::int64_t line = 64;

  std::int64_t stride_;
  std::unique_ptr<std::byte[]> bytes_;
};

/// Widens or narrows indices. Does nothing if they are already in place.
void copy_indices(const void* from, int from_width, void* to, int to_width, std::int64_t count);

std::int64_t index_at(const Array& indices, std::int64_t position);

/// to[i] = first + i.
void count_from(std::int64_t first, std::int64_t* to, std::int64_t count);

/// to[i] = the sum of columns[c][i] * strides[c]. Columns whose stride is 0 are not read.
void flatten(std::span<const Column> columns, std::span<const std::int64_t> strides,
             std::int64_t* to, std::int64_t count);

/// to[i] = from[index[i]]. The arrays may be the same if the index increases.
void gather(const void* from, const std::int64_t* index, void* to, int width, std::int64_t count);

/// Like `gather`, but with prefetching, for a source that is not in cache.
void gather_far(const void* from, const std::int64_t* index, void* to, int width,
                std::int64_t count);

/// to[index[i]] = from[i].
void scatter(const void* from, const std::int64_t* index, void* to, int width, std::int64_t count);

/// to[i] = *value.
void fill(const void* value, void* to, int width, std::int64_t count);

/// Copies a range of a view's elements into contiguous memory.
void copy_elements(ArrayView from, Range range, void* to);

/// Flags each i whose coordinate differs from the one before it, and leaves other flags alone.
void flag_changes(const Column& column, std::uint64_t previous, std::uint8_t* flags,
                  std::int64_t count);

/// Whether every byte is 0 or 1.
bool are_flags(const std::uint8_t* bytes, std::int64_t count);

std::int64_t count_flags(const std::uint8_t* flags, std::int64_t count);

/// Lists the flagged i, and returns how many there are. `list` needs room for `count`.
std::int64_t list_flags(const std::uint8_t* flags, std::int64_t* list, std::int64_t count);

}  // namespace fibril::cpu
