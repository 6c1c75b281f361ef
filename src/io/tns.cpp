#include <algorithm>
#include <cmath>

#include "core/dtype.h"
#include "io/row_writer.h"
#include "io/rows.h"
#include "io/text_formats.h"

namespace fibril::io {
namespace {

constexpr std::size_t most_title_rows = 16;

Fields fields_of(const Line& line) { return split_fields(line.text, delimiter_of(line.text)); }

std::int64_t column_count(const Line& line) { return std::ssize(fields_of(line)); }

bool is_counts(const Line& line) { return std::ranges::all_of(fields_of(line), is_count); }

// "mode 1" is a name. "1;2;x" is not, whatever the other rows are separated by.
bool is_name(std::string_view field) { return !is_number(field) && !is_count(field.substr(0, 1)); }

std::string first_field_of(const Line& line) {
  const Fields fields = fields_of(line);
  return fields.empty() ? "" : lowercase(fields[0]);
}

/// Whether the line starts with a word, as a title does. Tensor Toolbox's keyword does not count.
bool starts_with_word(const Line& line) {
  return is_name(first_field_of(line)) && first_field_of(line) != "sptensor";
}

/// Whether every value could be a coordinate as well.
bool has_only_whole_values(const Rows& rows) {
  cpu::Tile tile(rows);
  const cpu::Scratch scratch(1, rows.size());
  bool whole = true;
  for_each_tile({0, rows.size()}, [&](Range range) {
    if (!whole) return;
    const auto* values =
        static_cast<const double*>(tile.values_as(Dtype::float64, range, scratch.column(0)));
    whole = std::all_of(values, values + range.size(), [](double value) {
      return value >= 0 && std::isfinite(value) && value == std::floor(value);
    });
  });
  return whole;
}

class TnsReader {
 public:
  TnsReader(TextInput& input, Header& header, const ReadOptions& options)
      : input_(input), header_(header), options_(options), path_(input.path()) {}

  Tensor read(std::optional<Line> first_row, bool is_txt) && {
    if (first_row) rows_.push_back(*std::move(first_row));
    skip_words();
    if (const auto line = header_.note("shape")) shape_ = header_.sizes(*line);
    if (const auto line = header_.note("entries")) count_ = {*line, header_.sizes(*line, 1)[0]};
    if (!read_sptensor_header() && options_.header.value_or(!shape_)) read_size_header();
    skip_words();
    const RowFormat format = row_format();

    const Rows rows = Rows::read(input_, rows_, format, options_.progress);
    header_.check_end();
    if (count_) check_entry_count(input_, count_->first, count_->second, rows.size());
    if (header_.has_notes() && !count_ && rows_.empty()) {
      throw parse_error(path_, 0, "the file ends before its number of entries; it is cut short");
    }
    if (!has_names_ && !shape_ && !options_.header) doubt_first_rows(rows, format);
    if (is_txt && last_column_may_be_coordinates(rows, format)) {
      doubt(std::nullopt, rows,
            "the file has only whole numbers, so its last column may be a coordinate, as in a list "
            "of edges; if so, pass pattern=True, and if it is the value, pass filetype='tns' or "
            "shape=");
    }
    const Shape shape = shape_ ? *shape_ : options_.shape.value_or(rows.bounding_shape());
    const bool is_final = shape == options_.shape.value_or(shape);
    return rows.to_tensor(shape, is_final ? options_.format.value_or(Format()) : Format(),
                          fill(format.dtype));
  }

 private:
  /// Reads ahead until `rows_` holds `count` rows. Returns false if the file ends first.
  bool peek(std::size_t count) {
    while (rows_.size() < count) {
      std::optional<Line> row = header_.next_row();
      if (!row) return false;
      rows_.push_back(*std::move(row));
    }
    return true;
  }

  Line take(std::string_view what) {
    if (!peek(1))
      throw parse_error(path_, input_.lines_read() + 1, "the file ends before its ", what);
    Line line = std::move(rows_.front());
    rows_.erase(rows_.begin());
    return line;
  }

  /// Drops the rows of words above the next row of numbers: a title, and the columns' names.
  void skip_words() {
    std::size_t words = 0;
    while (peek(words + 1) && starts_with_word(rows_[words])) {
      if (++words > most_title_rows) return;
    }
    if (words == 0 || words == rows_.size()) return;
    const char delimiter = delimiter_of(rows_[words].text);
    const std::size_t columns = fields_of(rows_[words]).size();
    const Line last{lowercase(rows_[words - 1].text), rows_[words - 1].number};
    const Fields names = names_in(last, delimiter);
    if (columns == 1 && (names == Fields{"tensor"} || names == Fields{"matrix"})) {
      refuse(last, "this is a dense array of Tensor Toolbox; export it as an sptensor");
    }
    // R writes each row's number in a first column that has no name.
    bool is_numbered = names.size() > 1 && names.size() + 1 == columns && peek(words + 3);
    for (std::size_t row = 0; is_numbered && words + row < rows_.size(); ++row) {
      is_numbered = first_field_of(rows_[words + row]) == cat(row + 1);
    }
    const bool names_all = names.size() == columns && std::ranges::all_of(names, is_name);
    if ((names_all && names[0].empty()) || is_numbered) {
      refuse(last,
             "the first column has no name, so it may hold row numbers; save the table without "
             "its index, or if this is a title, start a comment with #");
    }
    for (std::size_t row = 0; row < words && !names_all; ++row) {
      // A row that may be a damaged entry is kept, so that the parser refuses it.
      const Fields cells = names_in(rows_[row], delimiter);
      const std::size_t numbers = std::ranges::count_if(cells, is_number);
      if (numbers > 0 && (cells.size() == columns || 2 * numbers > cells.size())) return;
    }
    has_names_ = names_all && columns > 1;
    names_values_ = has_names_ && names.back() == "value";
    if (has_names_ && !names_values_ && std::ranges::count(names, "value") > 0) {
      refuse(last, "the column 'value' is not the last; to go by name, pass filetype='csv'");
    }
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(words));
  }

  [[noreturn]] void refuse(const Line& line, std::string_view reason) const {
    throw parse_error(path_, line.number, reason);
  }

  bool read_sptensor_header() {
    if (!peek(1) || first_field_of(rows_[0]) != "sptensor") return false;
    const std::string text = lowercase(rows_[0].text);
    const Fields words = split_fields(text, delimiter_of(text));
    const Line keyword = take("keyword");
    if (words == Fields{"sptensor", "indices-start-at-zero"}) stated_base_ = 0;
    if (words == Fields{"sptensor", "indices-start-at-one"}) stated_base_ = 1;
    if (words.size() > 1 && !stated_base_) {
      refuse(keyword, cat("only 'indices-start-at-zero' or 'indices-start-at-one' may follow ",
                          "'sptensor', not ", in_quotes(words.back())));
    }
    const std::int64_t rank = header_.sizes(take("rank"), 1)[0];
    shape_ = header_.sizes(take("sizes"), rank);
    const Line count = take("number of entries");
    count_ = {count, header_.sizes(count, 1)[0]};
    return true;
  }

  /// Reads MLIR's header, a line `rank count` and a line of sizes, or ParTI's, which omits the
  /// count.
  void read_size_header() {
    if (options_.header && starts_with_size_line()) return read_size_line();
    if (!options_.header && !looks_like_size_header()) return;
    const Line first = take("rank");
    const Shape counts = header_.sizes(first, column_count(first) == 1 ? 1 : 2);
    if (counts.size() == 2) count_ = {first, counts[1]};
    shape_ = header_.sizes(take("sizes"), counts[0]);
  }

  bool looks_like_size_header() {
    if (!peek(2) || !is_counts(rows_[0]) || !is_counts(rows_[1])) return false;
    const Fields first = fields_of(rows_[0]);
    const std::int64_t columns = std::ssize(first);
    if (columns < 1 || columns > 2 || first[0] != cat(column_count(rows_[1]))) return false;
    // All entries have the same number of columns, so rows that differ must be a header.
    if (column_count(rows_[1]) != columns) return true;
    if (peek(3) && column_count(rows_[2]) != columns) return true;
    // The rows could be a header or entries. They are read as entries, and `doubt_first_rows`
    // refuses the file if the rest of it fits a header as well.
    may_have_rank_line_ = columns == 2 && (options_.pattern || !peek(3));
    return false;
  }

  /// For a file that has a header, whether that is one line of sizes and a count.
  bool starts_with_size_line() {
    if (!peek(1) || column_count(rows_[0]) < 2) return false;
    if (column_count(rows_[0]) > 2 || !peek(2)) return true;
    const Shape counts = header_.sizes(rows_[0]);
    if (counts[0] != column_count(rows_[1])) return true;
    // The first row could still be the size line of a vector of length 2. The entries of a vector
    // have fewer columns than those of a matrix.
    if (counts[0] != 2 || options_.pattern) return false;
    return peek(3) ? column_count(rows_[2]) == 2 : counts[1] != 0;
  }

  /// Reads a size line as in Matrix Market, or a graph's numbers of nodes and edges.
  void read_size_line() {
    const Line line = take("sizes");
    const Shape numbers = header_.sizes(line);
    count_ = {line, numbers.back()};
    const bool is_graph =
        options_.pattern && numbers.size() == 2 && peek(1) && column_count(rows_[0]) == 2;
    shape_ = is_graph ? Shape(2, numbers[0]) : Shape(numbers.begin(), numbers.end() - 1);
    has_size_line_ = true;
  }

  /// Refuses an ambiguous file. If `count` is given, the file is ambiguous only if it has that many
  /// rows. A part of a file only records the doubt, since the other parts may settle it.
  void doubt(std::optional<std::int64_t> count, const Rows& rows, std::string_view reason) const {
    if (input_.part() != nullptr) {
      input_.part()->doubts.emplace(cat("line ", rows_[0].number, ": ", reason), count);
    } else if (count.value_or(rows.size()) == rows.size()) {
      refuse(rows_[0], reason);
    }
  }

  /// Refuses a file whose first rows could equally be a header that counts the remaining rows.
  void doubt_first_rows(const Rows& rows, const RowFormat& format) const {
    const auto is_size = [](std::string_view text) { return is_count(text) && text.size() < 19; };
    if (rows_.empty() || column_count(rows_[0]) < 2) return;
    if (!std::ranges::all_of(fields_of(rows_[0]), is_size)) return;
    const Shape numbers = header_.sizes(rows_[0]);
    const std::int64_t count = numbers.back();
    const std::string advice = "; pass header=True or header=False";
    if (may_have_rank_line_) {
      doubt(count + 2, rows, "the first two rows could be entries, or a rank and sizes" + advice);
    }
    const auto bounds = [&](std::int64_t size, std::int64_t extent) {
      return extent - 1 + format.index_base <= size;
    };
    if ((!options_.pattern || format.rank() == 2) && std::ssize(numbers) - 1 <= format.rank() &&
        std::equal(numbers.begin(), numbers.end() - 1, rows.bounding_shape().begin(), bounds)) {
      doubt(count + 1, rows, "the first row could be an entry, or sizes and a count" + advice);
    }
  }

  /// Whether the rows could equally be coordinates without values, and nothing states their rank.
  bool last_column_may_be_coordinates(const Rows& rows, const RowFormat& format) const {
    const bool knows_rank = options_.shape || (shape_ && (!has_size_line_ || format.rank() != 1));
    if (knows_rank || names_values_ || format.value_columns != 1 || rows_.empty()) return false;
    // In "1 2.0", the decimal point shows that the last column is a value.
    const Fields first = fields_of(rows_[0]);
    return (is_count(first.back()) || !is_count(first.front())) && has_only_whole_values(rows);
  }

  static Fields names_in(const Line& line, char delimiter) {
    const bool tabbed = delimiter == ' ' && line.text.find('\t') != std::string::npos;
    return split_fields(line.text, tabbed ? '\t' : delimiter);
  }

  RowFormat row_format() {
    const std::optional<Dtype> noted = header_.noted_dtype();
    RowFormat format{.bounds = {}, .index_base = header_.index_base(stated_base_, options_)};
    format.value_columns = noted && is_complex(*noted) ? 2 : 1;
    if (options_.pattern) format.value_columns = 0;
    const bool has_rows = peek(1);
    const std::int64_t line = has_rows ? rows_[0].number : 0;
    const std::int64_t columns = has_rows ? column_count(rows_[0]) : 0;
    if (has_rows) format.delimiter = delimiter_of(rows_[0].text);

    if (const std::optional<Shape>& shape = shape_ ? shape_ : options_.shape) {
      format.bounds = *shape;
      const bool wants_complex = options_.dtype && is_complex(*options_.dtype) && !options_.pattern;
      if (wants_complex && columns == format.rank() + 2) format.value_columns = 2;
    } else if (!has_rows) {
      throw parse_error(path_, 0, "the file has no entries, so its shape is unknown; pass shape=");
    } else if (columns <= format.value_columns) {
      refuse(rows_[0], cat(in_quotes(rows_[0].text), " is not coordinates and a value, with ",
                           "spaces, commas or semicolons between",
                           advice_on_colons(rows_[0].text)
                               .value_or("; if no row has a value, pass pattern=True")));
    } else {
      format.bounds = Shape(columns - format.value_columns, unbounded);
    }
    if (format.rank() > max_rank || format.columns() == 0) {
      throw rank_error(path_, line, options_.pattern ? 1 : 0, format.rank());
    }
    choose_dtype(format, path_, noted, Dtype::float64, options_);
    return format;
  }

  Scalar fill(Dtype dtype) const {
    const std::optional<Line> line = header_.note("fill");
    if (!line) return Scalar(0).to(dtype);
    return at_line(path_, *line, [&] {
      const Fields parts = split_fields(line->text);
      if (parts.empty() || parts.size() > (is_complex(dtype) ? 2 : 1)) {
        throw BadLine{cat("the fill ", in_quotes(line->text), " is not one ", dtype, " value")};
      }
      return parse_value(parts, dtype);
    });
  }

  TextInput& input_;
  Header& header_;
  const ReadOptions& options_;
  const Path& path_;

  std::vector<Line> rows_;  // Read ahead, and not yet taken as part of the header.
  std::optional<Shape> shape_;
  // The line that states the number of entries, and that number.
  std::optional<std::pair<Line, std::int64_t>> count_;
  bool has_size_line_ = false;
  bool may_have_rank_line_ = false;
  bool has_names_ = false;
  bool names_values_ = false;
  std::optional<int> stated_base_;
};

}  // namespace

Tensor read_tns(TextInput& input, Header& header, std::optional<Line> first_row, bool is_txt,
                const ReadOptions& options) {
  return TnsReader(input, header, options).read(std::move(first_row), is_txt);
}

std::string tns_header(const Tensor& tensor) {
  std::string text = "# fibril shape:";
  for (const std::int64_t extent : tensor.shape()) text += cat(" ", extent);
  return text + cat("\n# fibril dtype: ", tensor.dtype(),
                    "\n# fibril fill: ", value_text(tensor.fill_value()),
                    "\n# fibril entries: ", tensor.nnz(), "\n");
}

}  // namespace fibril::io
