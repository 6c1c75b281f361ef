// A text file, gzipped or not, as lines and as chunks of whole lines.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/parallel.h"
#include "io/file.h"
#include "io/gzip_reader.h"

namespace fibril::io {

inline constexpr std::int64_t max_line_length = 1 << 20;

struct Line {
  std::string text;
  std::int64_t number = 0;
};

/// What is wrong with a line, thrown where the line's place in the file is not known.
struct BadLine {
  std::string reason;
};

/// Whole lines. The last ends in a line break, and `padding` readable bytes follow it.
struct Chunk {
  static constexpr std::size_t padding = 8;
  std::string bytes;
  std::size_t size = 0;

  std::string_view text() const { return {bytes.data(), size}; }
};

/// Cuts the first line, and its LF, CRLF or CR, off text that ends in a line break.
std::string_view cut_line(std::string_view& text);

/// The rows that start within a range of a file's bytes, so that several readers can split a file.
struct Part {
  Range bytes;

  // Only all the parts together can be checked against the header.
  std::int64_t rows = 0;
  std::optional<std::int64_t> declared_rows{};

  /// Reasons to refuse the file, each of which applies only if every part gives it. A reason that
  /// maps to a number also requires the whole file to have that many rows.
  std::map<std::string, std::optional<std::int64_t>> doubts{};

  /// Whether the rows have no values, so that a cell is 1 however many parts list it.
  bool is_pattern = false;
};

class TextInput {
 public:
  /// Every part reads the whole header.
  explicit TextInput(const Path& path, Part* part = nullptr);

  Part* part() const { return part_; }

  /// Call this after reading the header. From then on, chunks hold only the part's lines.
  void enter_part();

  /// The number of lines between the header and the part. Counting them reads the file again, so
  /// this is only for error messages.
  std::int64_t lines_skipped() const;

  const Path& path() const { return file_.path(); }

  /// Reads one line of the header. Returns nullopt at the end of the file.
  std::optional<Line> next_line();
  std::int64_t lines_read() const { return lines_read_; }

  /// Returns false at the end of the file. Throws BadLine if the chunk's first line is too long.
  bool next_chunk(Chunk& chunk);

  double share_read() const;

  /// Whether the end of the file was reached, and its last line has no line break.
  bool ended_within_line() const { return ended_within_line_; }

 private:
  std::size_t read(char* to, std::size_t bytes);
  std::int64_t line_start_from(std::int64_t offset) const;

  InputFile file_;
  GzipReader stream_;
  std::string carry_;  // The start of a line that the last chunk cut short.
  Chunk header_;
  std::string_view unread_header_;
  std::int64_t lines_read_ = 0;
  std::int64_t header_bytes_ = 0;
  bool ended_within_line_ = false;
  Part* part_;
  std::optional<Range> unread_part_;
};

}  // namespace fibril::io
