#include "io/tns.h"

#include <algorithm>
#include <limits>

#include "core/dtype.h"
#include "io/doubts.h"
#include "io/row_writer.h"
#include "io/rows.h"

namespace fibril::io {
namespace {

constexpr std::size_t most_title_rows = 16;

Fields fields_of(const Line& line) { return split_fields(line.text, delimiter_of(line.text)); }

std::int64_t column_count(const Line& line) { return std::ssize(fields_of(line)); }

bool is_counts(const Line& line) { return std::ranges::all_of(fields_of(line), is_count); }

// "mode 1" is a name. "1;2;x" is not, whatever the other rows are separated by.
bool is_name(std::string_view field) { return !is_number(field) && !is_count(field.substr(0, 1)); }

/// Tensor Toolbox's keyword is no title.
bool starts_with_word(const Line& line) {
  const Fields fields = fields_of(line);
  return !fields.empty() && is_name(fields[0]) && lowercase(fields[0]) != "sptensor";
}

std::optional<Shape> whole_numbers_of(const Line& line) {
  try {
    Shape numbers;
    for (const std::string_view field : fields_of(line)) numbers.push_back(parse_size(field));
    return numbers;
  } catch (const BadLine&) {
    return std::nullopt;
  }
}

class TnsReader {
 public:
  TnsReader(TextInput& input, Header& header, const ReadOptions& options)
      : input_(input), header_(header), options_(options), path_(input.path()) {}

  Tensor read(std::optional<Line> first_row) && {
    if (first_row) rows_.push_back(*std::move(first_row));
    const std::string comment = header_.last_comment();  // Reading ahead may pass others.
    skip_title();
    read_notes();
    if (!read_sptensor_header() && options_.header.value_or(!shape_)) read_size_header();
    const std::optional<Line> names = take_column_names();
    const RowFormat format = row_format();
    if (names) check_column_names(*names, format);

    const Rows rows = Rows::read(input_, rows_, format, options_.progress);
    if (count_) check_entry_count(input_, count_line_, *count_, rows.size());
    const Shape shape = shape_ ? *shape_ : options_.shape.value_or(rows.bounding_shape());
    const bool may_lack_values = last_column_may_be_coordinates(rows, format);
    if (may_lack_values) check_last_name(names, comment, format);

    // In COO, the count of entries tells whether any were summed.
    const bool may_be_edges = may_lack_values && format.rank() == 1;
    const bool is_final = shape == options_.shape.value_or(shape) && !may_be_edges;
    Tensor tensor = rows.to_tensor(shape, is_final ? options_.format.value_or(Format()) : Format(),
                                   fill(format.dtype));
    if (may_be_edges && tensor.nnz() < rows.size()) {
      refuse_last_column("the first column repeats, and the second has only whole numbers");
    }
    if (!names && !shape_ && !options_.header) check_first_rows(rows, format);
    return tensor;
  }

 private:
  /// Whether the file has that many rows, which are then read ahead.
  bool peek(std::size_t count) {
    while (rows_.size() < count) {
      std::optional<Line> row = header_.next_row();
      if (!row) return false;
      rows_.push_back(*std::move(row));
    }
    return true;
  }

  Line take(std::string_view what) {
    if (rows_.empty()) return header_.expect_row(what);
    Line line = std::move(rows_.front());
    rows_.erase(rows_.begin());
    return line;
  }

  void set_count(const Line& line, std::int64_t count) {
    count_line_ = line;
    count_ = count;
  }

  /// Drops the rows of words above the entries, but for one that names the columns.
  void skip_title() {
    std::size_t words = 0;
    while (peek(words + 1) && starts_with_word(rows_[words])) {
      if (++words > most_title_rows) return;
    }
    if (words == 0 || words == rows_.size()) return;
    const char delimiter = delimiter_of(rows_[words].text);
    const std::int64_t columns = column_count(rows_[words]);
    const auto is_one_for_each = [&](const Fields& cells) { return std::ssize(cells) == columns; };

    const Fields last = names_in(rows_[words - 1], delimiter);
    const bool has_names = is_one_for_each(last) && std::ranges::all_of(last, is_name);
    const std::size_t title = has_names ? words - 1 : words;
    for (std::size_t row = 0; row < title && !has_names; ++row) {
      // What may be a damaged entry, or too few names, stays to be refused.
      const Fields cells = names_in(rows_[row], delimiter);
      const auto numbers = std::ranges::count_if(cells, is_number);
      if (numbers > 0 && (is_one_for_each(cells) || 2 * numbers > std::ssize(cells))) return;
    }
    const bool touches_entries = rows_[words - 1].number + 1 == rows_[words].number;
    const bool lacks_one_name = last.size() > 1 && std::ssize(last) + 1 == columns;
    if (touches_entries && lacks_one_name && are_numbered_from(words)) return;
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(title));
  }

  /// R writes each row's number in a first column that has no name.
  bool are_numbered_from(std::size_t first) {
    std::size_t count = 0;
    for (; count < most_title_rows && peek(first + count + 1); ++count) {
      const Fields fields = fields_of(rows_[first + count]);
      if (fields.empty() || fields[0] != cat(count + 1)) return false;
    }
    return count > 2;
  }

  void read_notes() {
    if (const auto line = header_.note("shape")) shape_ = header_.sizes(*line);
    if (const auto line = header_.note("entries")) set_count(*line, header_.sizes(*line, 1)[0]);
  }

  bool read_sptensor_header() {
    if (!peek(1)) return false;
    const std::string text = lowercase(rows_[0].text);
    const Fields words = split_fields(text, delimiter_of(text));
    if (words.empty() || words[0] != "sptensor") return false;
    const Line keyword = take("keyword");
    if (words.size() == 2 && words[1] == "indices-start-at-zero") {
      index_base_ = 0;
    } else if (words.size() > 2 || (words.size() == 2 && words[1] != "indices-start-at-one")) {
      throw parse_error(path_, keyword.number,
                        "only 'indices-start-at-zero' or "
                        "'indices-start-at-one' may follow 'sptensor', not ",
                        in_quotes(words.back()));
    }
    const std::int64_t rank = header_.sizes(take("rank"), 1)[0];
    shape_ = header_.sizes(take("sizes"), rank);
    const Line count = take("number of entries");
    set_count(count, header_.sizes(count, 1)[0]);
    return true;
  }

  /// MLIR's two lines, `rank count` and the sizes, or ParTI's, which have no count.
  void read_size_header() {
    if (options_.header && starts_with_size_line()) return read_size_line();
    if (!options_.header && !looks_like_size_header()) return;
    const Line first = take("rank");
    const Shape counts = header_.sizes(first, column_count(first) == 1 ? 1 : 2);
    if (counts.size() == 2) set_count(first, counts[1]);
    shape_ = header_.sizes(take("sizes"), counts[0]);
  }

  bool looks_like_size_header() {
    if (!peek(2) || !is_counts(rows_[0]) || !is_counts(rows_[1])) return false;
    const Fields first = fields_of(rows_[0]);
    const std::int64_t columns = std::ssize(first);
    if (columns < 1 || columns > 2 || first[0] != cat(column_count(rows_[1]))) return false;
    // Entries all have equally many columns.
    if (column_count(rows_[1]) != columns) return true;
    if (peek(3) && column_count(rows_[2]) != columns) return true;
    // Both readings fit so far. Entries it is, unless the rest of the file fits a header as well.
    may_have_rank_line_ = columns == 2 && (options_.pattern || !peek(3));
    return false;
  }

  /// For a file that has a header, whether that is one line of sizes and a count.
  bool starts_with_size_line() {
    if (!peek(1) || column_count(rows_[0]) < 2) return false;
    if (column_count(rows_[0]) > 2 || !peek(2)) return true;
    const Shape counts = header_.sizes(rows_[0]);
    if (counts[0] != column_count(rows_[1])) return true;
    // This leaves a vector of length 2, whose rows are narrower than those of a matrix.
    if (counts[0] != 2 || options_.pattern) return false;
    return peek(3) ? column_count(rows_[2]) == 2 : counts[1] != 0;
  }

  /// Matrix Market's size line, or a graph's count of nodes and edges.
  void read_size_line() {
    const Line line = take("sizes");
    const Shape numbers = header_.sizes(line);
    set_count(line, numbers.back());
    shape_ = shape_on_size_line(numbers, peek(1) ? column_count(rows_[0]) : 0);
    has_size_line_ = true;
  }

  Shape shape_on_size_line(const Shape& numbers, std::int64_t entry_columns) const {
    const bool is_graph = options_.pattern && numbers.size() == 2 && entry_columns == 2;
    return is_graph ? Shape(2, numbers[0]) : Shape(numbers.begin(), numbers.end() - 1);
  }

  /// Refuses a file that is just as right if its first rows are a header.
  void check_first_rows(const Rows& rows, const RowFormat& format) const {
    if (rows_.empty() || (input_.part() != nullptr && input_.part()->bytes.begin > 0)) return;
    const std::optional<Shape> numbers = whole_numbers_of(rows_[0]);
    if (!numbers || numbers->size() < 2) return;
    const auto refuse_if = [&](const HeaderClaim& claim, std::string_view readings) {
      if (std::ssize(claim.shape) == format.rank() && bears_out(input_, format, rows, claim)) {
        throw parse_error(path_, rows_[0].number, readings, "; pass header=True or header=False");
      }
    };
    if (may_have_rank_line_) {
      const Shape any_shape = format.bounds;
      refuse_if({2, numbers->back(), options_.pattern ? header_.sizes(rows_[1]) : any_shape},
                "the first two rows could be entries, or a header of rank, count and sizes");
    }
    refuse_if({1, numbers->back(), shape_on_size_line(*numbers, format.columns())},
              "the first row could be an entry, or the sizes and the count of the other rows");
  }

  /// Whether the rows would do as a pattern, and nothing states their rank.
  bool last_column_may_be_coordinates(const Rows& rows, const RowFormat& format) const {
    const bool knows_rank = options_.shape || (shape_ && (!has_size_line_ || format.rank() != 1));
    if (knows_rank || format.value_columns != 1 || header_.note("dtype") || rows_.empty()) {
      return false;
    }
    // In "1 2.0", the spelling sets the value apart.
    const Fields first = fields_of(rows_[0]);
    return (is_count(first.back()) || !is_count(first.front())) && has_only_whole_values(rows);
  }

  /// The columns' names are on a row of their own, or else may be in the comment above them.
  void check_last_name(const std::optional<Line>& row, const std::string& comment,
                       const RowFormat& format) const {
    const Line line{row ? lowercase(row->text) : comment};
    const Fields names = row ? names_in(line, format.delimiter) : split_fields(line.text);
    if (std::ssize(names) == format.columns() && names_ends_of_edge(names)) {
      refuse_last_column(cat("the last column is named ", in_quotes(names.back())));
    }
  }

  [[noreturn]] void refuse_last_column(std::string_view evidence) const {
    throw parse_error(path_, 0, evidence,
                      ", so this may be a list of edges; if no row has a value, pass "
                      "pattern=True, and if the last column is the value, pass shape=");
  }

  std::optional<Line> take_column_names() {
    if (!peek(2)) return std::nullopt;
    const Fields fields = names_in(rows_[0], delimiter_of(rows_[1].text));
    if (fields.empty() || !std::ranges::all_of(fields, is_name)) return std::nullopt;
    return take("column names");
  }

  static Fields names_in(const Line& line, char delimiter) {
    const bool tabbed = delimiter == ' ' && line.text.find('\t') != std::string::npos;
    return split_fields(line.text, tabbed ? '\t' : delimiter);
  }

  void check_column_names(const Line& line, const RowFormat& format) const {
    const Fields names = names_in(line, format.delimiter);
    if (std::ssize(names) != format.columns()) {
      throw parse_error(path_, line.number, in_quotes(line.text),
                        " is not an entry, nor a name for "
                        "each of the ",
                        format.columns(), " columns of line ", rows_[0].number,
                        "; start a comment with #");
    }
    if (names[0].empty()) {
      throw parse_error(path_, line.number,
                        "the first column has no name, so it may hold row "
                        "numbers; save the table without its index, or name the column");
    }
  }

  RowFormat row_format() {
    const std::optional<Dtype> noted = header_.noted_dtype();
    RowFormat format{.bounds = {}, .index_base = options_.index_base.value_or(index_base_)};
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
      throw parse_error(
          path_, line, in_quotes(rows_[0].text),
          " is not coordinates and a value, with "
          "spaces, commas or semicolons between; if no row has a value, pass pattern=True");
    } else {
      format.bounds.assign(columns - format.value_columns,
                           std::numeric_limits<std::int64_t>::max());
    }
    if (format.rank() > max_rank || format.columns() == 0) {
      throw parse_error(path_, line, "the rank must be from ", options_.pattern ? 1 : 0, " to ",
                        max_rank, ", not ", format.rank());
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
  std::optional<std::int64_t> count_;
  Line count_line_;
  bool has_size_line_ = false;
  bool may_have_rank_line_ = false;
  int index_base_ = 1;
};

}  // namespace

Tensor read_tns(TextInput& input, Header& header, std::optional<Line> first_row,
                const ReadOptions& options) {
  return TnsReader(input, header, options).read(std::move(first_row));
}

std::string tns_header(const Tensor& tensor) {
  std::string text = "# fibril shape:";
  for (const std::int64_t extent : tensor.shape()) text += cat(" ", extent);
  return text + cat("\n# fibril dtype: ", tensor.dtype(),
                    "\n# fibril fill: ", value_text(tensor.fill_value()),
                    "\n# fibril entries: ", tensor.nnz(), "\n");
}

}  // namespace fibril::io
