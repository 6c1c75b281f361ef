// The arrays of a tensor that lie in a file. They are checked when they are first used, so that a
// small selection reads little of a large file.
#pragma once

#include <fibril/tensor.h>

#include <optional>
#include <vector>

#include "core/parallel.h"

namespace fibril {

/// Registers a range of addresses as belonging to a mapped file, for the lifetime of this object.
class MappedAddresses {
 public:
  MappedAddresses(const void* start, std::int64_t bytes);
  MappedAddresses(const MappedAddresses&) = delete;
  MappedAddresses& operator=(const MappedAddresses&) = delete;
  ~MappedAddresses();

 private:
  std::uintptr_t end_;
};

/// Replaces the array by a copy if it lies in a mapped file.
void move_into_memory(Array& array);

/// Takes a `view` that shares the arrays of `source`. If the source is mapped from a file, the
/// returned view checks that file too.
Tensor as_view_of(const Tensor& source, Tensor view);

/// `check` and `excerpt` throw ParseError if what they read is damaged, or the file has changed.
class MappedArrays {
 public:
  MappedArrays() = default;
  MappedArrays(const MappedArrays&) = delete;
  MappedArrays& operator=(const MappedArrays&) = delete;
  virtual ~MappedArrays() = default;

  /// Makes all the arrays safe to read. Only the first call passes over them.
  virtual void check() const = 0;

  /// A tensor in memory, of the same shape, with at least the entries in these runs of the top
  /// level's axis. Returns nothing if reading the arrays in place is better, which is always so
  /// once they are checked. Views rely on that, since they are made of checked arrays.
  virtual std::optional<Tensor> excerpt(std::vector<Range> runs) const = 0;
};

}  // namespace fibril
