// The pipeline's one abstraction: a sequence of entries that is read a tile at a time.
//
// Each stage wraps the one before it, and nothing is computed until a tile is read. So stages fuse
// in cache, and a column that nobody wants costs nothing.
#pragma once

#include <fibril/array.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/parallel.h"
#include "cpu/simd/columns.h"

namespace fibril::cpu {

/// One thread's access to a sequence. Ranges are never empty, and at most a tile long.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Sets `data` in each column that has `room`. The data is valid until the next read.
  virtual void read(Range range, std::span<Column> columns) = 0;

  /// A pointer to the range's values, which are either written to `room` or left where they are.
  virtual const void* values(Range range, void* room) = 0;
};

class Entries {
 public:
  Entries(const Entries&) = delete;
  Entries& operator=(const Entries&) = delete;
  virtual ~Entries() = default;

  std::int64_t size() const { return size_; }
  Dtype dtype() const { return dtype_; }
  int column_count() const { return static_cast<int>(widths_.size()); }
  int width(int column) const { return widths_[column]; }
  const std::vector<int>& widths() const { return widths_; }

  virtual std::unique_ptr<Reader> reader() const = 0;

  /// An immutable array that already holds a whole column, or all values, and so can be shared.
  virtual Array shared_column(int /*column*/) const { return {}; }
  virtual Array shared_values() const { return {}; }

 protected:
  Entries(std::int64_t size, Dtype dtype, std::vector<int> widths)
      : size_(size), dtype_(dtype), widths_(std::move(widths)) {}

 private:
  std::int64_t size_;
  Dtype dtype_;
  std::vector<int> widths_;
};

/// The widths of columns whose coordinates lie below these extents.
std::vector<int> widths_for(std::span<const std::int64_t> extents);

/// A reader with room for what it reads.
class Tile {
 public:
  explicit Tile(const Entries& entries);

  /// Asks `read` to fill a column. Passing the column's final destination as `room` may save a
  /// copy.
  void want(int column) { want(column, scratch_.column(column)); }
  void want(int column, void* room) { columns_[column].room = room; }
  void want_first(int count);

  void read(Range range) { reader_->read(range, columns_); }
  const Column& operator[](int column) const { return columns_[column]; }
  std::span<const Column> columns() const { return columns_; }

  const void* values(Range range) {
    return reader_->values(range, scratch_.column(std::ssize(columns_)));
  }

  /// The values as `dtype`. They are written to `room` only if they need a cast.
  const void* values_as(Dtype dtype, Range range, void* room);

  /// Writes the values to `to`.
  void copy_values(Range range, void* to);

 private:
  std::unique_ptr<Reader> reader_;
  std::vector<Column> columns_;
  Dtype dtype_;
  Scratch scratch_;
};

/// Copies the entries to position `at` of each buffer that exists, at that buffer's width.
void copy_entries(const Entries& entries, std::span<const Buffer> columns, const Buffer& values,
                  std::int64_t at = 0);

/// Every column, or all values, as arrays: shared where they can be, else copied.
std::vector<Array> collect_columns(const Entries& entries);
Array collect_values(const Entries& entries);

/// The columns listed in `wanted`, in that order, shared where possible.
std::vector<Array> collect_columns(const Entries& entries, const std::vector<int>& wanted);

}  // namespace fibril::cpu
