#include "io/tns.h"

#include <algorithm>
#include <limits>

#include "core/dtype.h"
#include "io/row_writer.h"
#include "io/rows.h"

namespace fibril::io {
namespace {

Fields fields_of(const Line& line) { return split_fields(line.text, delimiter_of(line.text)); }

std::int64_t column_count(const Line& line) { return std::ssize(fields_of(line)); }

bool is_counts(const Line& line) { return std::ranges::all_of(fields_of(line), is_count); }

class TnsReader {
 public:
  TnsReader(TextInput& input, Header& header, const ReadOptions& options)
      : input_(input), header_(header), options_(options), path_(input.path()) {}

  Tensor read(std::optional<Line> first_row) && {
    if (first_row) rows_.push_back(*std::move(first_row));
    read_notes();
    if (!read_sptensor_header() && options_.header.value_or(!shape_)) read_size_header();
    const std::optional<Line> names = take_column_names();
    const RowFormat format = row_format();
    if (names) check_column_names(*names, format);

    const Rows rows = Rows::read(input_, rows_, format, options_.progress);
    if (count_) check_entry_count(input_, count_line_, *count_, rows.size());
    if (count_if_header_ && (input_.part() != nullptr || count_if_header_ == rows.size() - 2)) {
      throw parse_error(path_, rows_[0].number,
                        "the first two rows could be entries, or a header "
                        "of rank, count and sizes; pass header=True or header=False");
    }
    const Shape shape = shape_ ? *shape_ : options_.shape.value_or(rows.bounding_shape());
    const bool is_final = shape == options_.shape.value_or(shape);
    return rows.to_tensor(shape, is_final ? options_.format.value_or(Format()) : Format(),
                          fill(format.dtype));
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
    // Both readings fit so far. Entries it is, unless the count turns out to fit as well.
    if (columns == 2 && (options_.pattern || !peek(3))) {
      count_if_header_ = header_.sizes(rows_[0])[1];
    }
    return false;
  }

  std::optional<Line> take_column_names() {
    if (!peek(2)) return std::nullopt;
    // "mode 1" is a name. "1;2;x" is not, whatever the other rows are separated by.
    const auto is_name = [](std::string_view field) {
      return !is_number(field) && !is_count(field.substr(0, 1));
    };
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
                        format.columns(), " columns; start a comment with #");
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
  std::optional<std::int64_t> count_if_header_;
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
