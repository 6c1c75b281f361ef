// The arrays of a tensor that lie in a file. They are checked when they are first used, so that a
// small selection reads little of a large file.
#pragma once

#include <fibril/tensor.h>

#include <optional>
#include <vector>

#include "core/parallel.h"

namespace fibril {

/// While it lives, these addresses are known to belong to a mapped file.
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

/// A result that shares the source's arrays, made to check the source's file too if it has one.
Tensor as_view_of(const Tensor& source, Tensor view);

/// Both calls throw ParseError if what they read is damaged, or the file has changed.
class MappedArrays {
 public:
  MappedArrays() = default;
  MappedArrays(const MappedArrays&) = delete;
  MappedArrays& operator=(const MappedArrays&) = delete;
  virtual ~MappedArrays() = default;

  /// Makes all the arrays safe to read. Only the first call passes over them.
  virtual void check() const = 0;

  /// A tensor in memory, of the same shape, with at least the entries in these runs of the top
  /// level's axis. Nothing if it is better to read the arrays in place, as it always is once they
  /// are checked. Views rely on that, since they are made of checked arrays.
  virtual std::optional<Tensor> excerpt(std::vector<Range> runs) const = 0;
};

}  // namespace fibril
