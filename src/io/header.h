// What the text formats' headers have in common.
#pragma once

#include <fibril/io.h>

#include <map>
#include <optional>
#include <span>
#include <string>

#include "io/fields.h"
#include "io/row_parser.h"
#include "io/text_input.h"

namespace fibril::io {

/// Runs `parse()`, turning a BadLine into a ParseError at that line.
template <class Parse>
auto at_line(const Path& path, const Line& line, Parse parse) {
  try {
    return parse();
  } catch (const BadLine& bad) {
    throw parse_error(path, line.number, bad.reason);
  }
}

/// Reads the lines before the entries, and collects the notes among them: the comments that Fibril
/// writes, such as `# fibril dtype: int8`.
class Header {
 public:
  explicit Header(TextInput& input) : input_(input) {}

  const Path& path() const { return input_.path(); }

  /// The next line that is neither blank nor a comment.
  std::optional<Line> next_row();

  /// The Matrix Market banner, if the comments read so far include one.
  const std::optional<Line>& banner() const { return banner_; }

  /// Whether the comments read so far include any of Fibril's notes.
  bool has_notes() const { return !notes_.empty(); }

  /// The text of the note with this key, if one has been read: " int8" for `# fibril dtype: int8`.
  std::optional<Line> note(const std::string& key) const;

  /// The sizes on a line. Throws if there are not `count` of them.
  Shape sizes(const Line& line, std::optional<std::int64_t> count = std::nullopt) const;

  std::optional<Dtype> noted_dtype() const;

  /// The index that the file counts from. Fibril's own files count from 1. Another file may state
  /// its base, which is passed as `stated`.
  int index_base(std::optional<int> stated, const ReadOptions& options) const;

  /// Throws if Fibril wrote the file and its last line has no line break. Fibril ends every line,
  /// so such a file may have lost the last digits of a value. Call this after reading the rows.
  void check_end() const;

 private:
  void read_comment(const Line& line, std::string_view comment);

  TextInput& input_;
  std::optional<Line> banner_;
  std::map<std::string, Line> notes_;
};

/// Returns `base`, the index base that a file states. Throws if the options give a different base.
int stated_base(const Path& path, int base, const ReadOptions& options);

/// The bound on each axis of a file that states no shape.
inline constexpr std::int64_t unbounded = INT64_MAX;

ParseError rank_error(const Path& path, std::int64_t line, int least, std::size_t rank);

/// Sets the dtype that values are parsed as, from the dtype that the file notes and the dtype that
/// the options ask for.
void choose_dtype(RowFormat& format, const Path& path, std::optional<Dtype> noted, Dtype fallback,
                  const ReadOptions& options);

/// Throws unless the file has as many entries as `line` declares. When only a part of the file is
/// read, this records the declared number in the `Part` instead.
void check_entry_count(const TextInput& input, const Line& line, const Natural& declared,
                       std::int64_t found);

}  // namespace fibril::io
