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

/// The lines before the entries, and what our own comments among them say.
class Header {
 public:
  explicit Header(TextInput& input) : input_(input) {}

  const Path& path() const { return input_.path(); }

  /// The next line that is neither blank nor a comment.
  std::optional<Line> next_row();

  /// A Matrix Market banner among the comments so far.
  const std::optional<Line>& banner() const { return banner_; }

  /// Whether there are comments of Fibril's own among those so far.
  bool has_notes() const { return !notes_.empty(); }

  /// The rest of a comment such as `# fibril dtype: int8`, among those so far.
  std::optional<Line> note(const std::string& key) const;

  /// The sizes on a line. Throws if there are not `count` of them.
  Shape sizes(const Line& line, std::optional<std::int64_t> count = std::nullopt) const;

  std::optional<Dtype> noted_dtype() const;

  /// The first index. Fibril's own files count from 1, and others may state theirs.
  int index_base(std::optional<int> stated, const ReadOptions& options) const;

  /// Call it after the rows. Fibril ends every line, so one of its files that stops within a line
  /// may have lost the last digits of a value.
  void check_end() const;

 private:
  void read_comment(const Line& line, std::string_view comment);

  TextInput& input_;
  std::optional<Line> banner_;
  std::map<std::string, Line> notes_;
};

/// Gives back the first index that a file states. Throws if the options name another.
int stated_base(const Path& path, int base, const ReadOptions& options);

/// The bound on each axis of a file that states no shape.
inline constexpr std::int64_t unbounded = INT64_MAX;

ParseError rank_error(const Path& path, std::int64_t line, int least, std::size_t rank);

/// Sets the dtype that values are parsed as, given the file's own and the one asked for.
void choose_dtype(RowFormat& format, const Path& path, std::optional<Dtype> noted, Dtype fallback,
                  const ReadOptions& options);

/// Throws unless the file has as many entries as `line` declares. A part only notes the number.
void check_entry_count(const TextInput& input, const Line& line, const Natural& declared,
                       std::int64_t found);

}  // namespace fibril::io
