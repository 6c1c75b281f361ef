// Parsing lines that each hold one entry.
#pragma once

#include <fibril/shape.h>

#include <cstdint>
#include <string_view>

#include "core/buffer.h"
#include "io/fields.h"

namespace fibril::io {

struct RowFormat {
  /// Coordinates must lie inside it. Where the shape is unknown, the extents are the longest.
  Shape bounds;
  int index_base = 1;

  /// Two for complex numbers. With none, every value is 1.
  int value_columns = 1;
  Dtype dtype = Dtype::float64;

  char delimiter = ' ';

  /// In a table, a row such as `#N/A,1,5` is no comment, and `4.000` may be four thousand.
  bool is_table = false;

  int rank() const { return static_cast<int>(bounds.size()); }
  int columns() const { return rank() + value_columns; }
};

/// One thread's parser. Plain rows take a quick path that gives up at the first surprise. The
/// careful path then reads that line again, and accepts it or says what is wrong.
class RowParser {
 public:
  explicit RowParser(const RowFormat& format) : format_(format) {}

  /// Replaces the rows held. `text` must be padded as a Chunk is. Throws BadLine.
  void parse(std::string_view text);

  /// After an error, these count what came before the bad line.
  std::int64_t rows() const { return rows_; }
  std::int64_t lines() const { return lines_; }

  /// Counted from zero.
  const std::int64_t* coordinates(int axis) const { return column(axis); }
  const void* values() const { return values_.at(0); }

 private:
  template <class T>
  void parse_plain_rows(std::string_view& text);
  void parse_line(std::string_view line);
  std::int64_t coordinate(std::string_view field, int axis) const;
  [[noreturn]] void refuse_column_count(std::int64_t found) const;

  std::int64_t* column(int axis) const {
    return coordinates_.data<std::int64_t>() + (axis * values_.size());
  }

  const RowFormat& format_;
  Buffer coordinates_;
  Buffer values_;
  std::int64_t rows_ = 0;
  std::int64_t lines_ = 0;
};

}  // namespace fibril::io
