// Parsing lines that each hold one entry.
#pragma once

#include <fibril/shape.h>

#include <cstdint>
#include <string_view>

#include "core/buffer.h"
#include "io/fields.h"

namespace fibril::io {

struct RowFormat {
  /// Coordinates must lie inside this shape. If the file's shape is unknown, each extent is
  /// `unbounded`.
  Shape bounds;
  int index_base = 1;

  /// The number of columns for a value: 2 for complex numbers, and 0 if every value is 1.
  int value_columns = 1;
  Dtype dtype = Dtype::float64;

  char delimiter = ' ';

  /// Whether the file is CSV or TSV. In such a table, a row such as `#N/A,1,5` is not a comment,
  /// and `4.000` may mean four thousand.
  bool is_table = false;

  int rank() const { return static_cast<int>(bounds.size()); }
  int columns() const { return rank() + value_columns; }
};

/// One thread's parser. Plain rows take a fast path that gives up at anything unusual. The slow
/// path then reads that line again, and accepts it or says what is wrong.
class RowParser {
 public:
  explicit RowParser(const RowFormat& format) : format_(format) {}

  /// Parses `text`, replacing the rows of any earlier call. `text` must be padded as a Chunk is.
  /// Throws BadLine.
  void parse(std::string_view text);

  /// After an error, `rows` and `lines` count what came before the bad line.
  std::int64_t rows() const { return rows_; }
  std::int64_t lines() const { return lines_; }

  /// The coordinates count from zero, whatever the file's index base.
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
