// Reading the rows of a text file, which are parsed on all threads while the file is read.
#pragma once

#include <fibril/create.h>
#include <fibril/io.h>

#include <span>
#include <vector>

#include "cpu/layout/entries/entries.h"
#include "io/row_parser.h"
#include "io/text_input.h"

namespace fibril::io {

/// The rows of one chunk of text.
struct Batch {
  std::int64_t rows = 0;
  std::vector<Array> columns;  ///< Each column has the narrowest index dtype that fits it.
  Array values;
};

/// A file's entries in the order of its lines, with a column for each axis.
class Rows final : public cpu::Entries {
 public:
  /// Parses `peeked`, the lines that were read ahead, and then the rest of the input.
  static Rows read(TextInput& input, std::span<const Line> peeked, const RowFormat& format,
                   const Progress& progress);

  /// The smallest shape that holds the entries.
  const Shape& bounding_shape() const { return bounding_shape_; }

  /// The entries as a tensor, with duplicates summed. In a pattern, every entry stays 1.
  Tensor to_tensor(const Shape& shape, const Format& format, const Scalar& fill) const;

  std::unique_ptr<cpu::Reader> reader() const override;

 private:
  class BatchReader;

  Rows(std::vector<Batch> batches, std::vector<std::int64_t> starts, Shape bounding_shape,
       const RowFormat& format);

  std::vector<Batch> batches_;
  std::vector<std::int64_t> starts_;  // The first entry of each batch, then the number of entries.
  Shape bounding_shape_;
  Duplicates duplicates_;
};

}  // namespace fibril::io
