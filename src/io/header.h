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

  /// The same, but the file may not end before it. `what` names the line.
  Line expect_row(std::string_view what);

  /// A Matrix Market banner among the comments so far.
  const std::optional<Line>& banner() const { return banner_; }

  /// The latest comment that has any words, in lower case and with spaces between them.
  const std::string& last_comment() const { return last_comment_; }

  /// The rest of a comment such as `# fibril dtype: int8`, among those so far.
  std::optional<Line> note(const std::string& key) const;

  /// The sizes on a line. Throws if there are not `count` of them.
  Shape sizes(const Line& line, std::optional<std::int64_t> count = std::nullopt) const;

  std::optional<Dtype> noted_dtype() const;

 private:
  void read_comment(const Line& line, std::string_view comment);

  TextInput& input_;
  std::optional<Line> banner_;
  std::string last_comment_;
  std::map<std::string, Line> notes_;
};

/// Sets the dtype that values are parsed as, given the file's own and the one asked for.
void choose_dtype(RowFormat& format, const Path& path, std::optional<Dtype> noted, Dtype fallback,
                  const ReadOptions& options);

/// Throws unless the file has as many entries as `line` declares. A part only notes the number.
void check_entry_count(const TextInput& input, const Line& line, const Natural& declared,
                       std::int64_t found);

}  // namespace fibril::io
