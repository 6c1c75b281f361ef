#include "io/header.h"

#include <algorithm>

#include "core/dtype.h"

namespace fibril::io {

std::optional<Line> Header::next_row() {
  while (std::optional<Line> line = input_.next_line()) {
    if (const auto comment = comment_of(line->text)) {
      read_comment(*line, *comment);
    } else if (line->text.find_first_not_of(" \t,;\"") != std::string::npos) {
      return line;
    }
  }
  return std::nullopt;
}

void Header::read_comment(const Line& line, std::string_view comment) {
  // A spreadsheet may have put its own separators and quotes between the words.
  std::string text = lowercase(comment);
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == ';' || c == '"'; }, ' ');
  const Fields words = split_fields(text);
  if (words.empty()) return;
  if (!banner_ &&
      (words[0] == "%matrixmarket" || (words[0] == "matrixmarket" && line.number == 1))) {
    banner_ = Line{text, line.number};
  }
  if (words.size() < 2 || words[0] != "fibril") return;
  for (const std::string key : {"shape", "dtype", "fill", "entries"}) {
    if (words[1] != key + ":") continue;
    const auto rest = words[1].data() + words[1].size() - text.data();
    notes_.emplace(key, Line{text.substr(rest), line.number});
  }
}

std::optional<Line> Header::note(const std::string& key) const {
  const auto found = notes_.find(key);
  return found == notes_.end() ? std::nullopt : std::optional(found->second);
}

Shape Header::sizes(const Line& line, std::optional<std::int64_t> count) const {
  return at_line(path(), line, [&] {
    const Fields fields = split_fields(line.text, delimiter_of(line.text));
    if (count && std::ssize(fields) != count) {
      throw BadLine{cat("expected ", *count, count == 1 ? " size" : " sizes", ", but found ",
                        in_quotes(line.text))};
    }
    Shape sizes(fields.size());
    std::ranges::transform(fields, sizes.begin(), parse_size);
    return sizes;
  });
}

std::optional<Dtype> Header::noted_dtype() const {
  const std::optional<Line> line = note("dtype");
  if (!line) return std::nullopt;
  const Fields words = split_fields(line->text);
  if (const auto dtype = words.size() == 1 ? dtype_named(words[0]) : std::nullopt) return dtype;
  throw parse_error(path(), line->number, in_quotes(line->text), " is not a dtype");
}

int Header::index_base(std::optional<int> stated, const ReadOptions& options) const {
  if (!stated && !has_notes()) return options.index_base.value_or(1);
  return stated_base(path(), stated.value_or(1), options);
}

void Header::check_end() const {
  if (!has_notes() || !input_.ended_within_line()) return;
  throw parse_error(path(), 0, "Fibril wrote it, but its last line has no end, so it may be cut ",
                    "short; if it is whole, add a line break");
}

int stated_base(const Path& path, int base, const ReadOptions& options) {
  if (options.index_base.value_or(base) == base) return base;
  throw parse_error(path, 0, "it states that it counts from ", base, "; leave out index_base=");
}

ParseError rank_error(const Path& path, std::int64_t line, int least, std::size_t rank) {
  return parse_error(path, line, "the rank must be from ", least, " to ", max_rank, ", not ", rank);
}

void choose_dtype(RowFormat& format, const Path& path, std::optional<Dtype> noted, Dtype fallback,
                  const ReadOptions& options) {
  format.dtype = options.dtype.value_or(noted.value_or(fallback));
  // The digits of a narrow float identify a value of that type. Parsing them as a wider type would
  // give a slightly different value.
  if (noted && is_inexact(*noted) && is_inexact(format.dtype)) format.dtype = *noted;
  if (format.value_columns == 2 && !is_complex(format.dtype)) {
    throw parse_error(path, 0, "the values are complex, which ", format.dtype,
                      " cannot hold; pass a complex dtype, or none");
  }
}

void check_entry_count(const TextInput& input, const Line& line, const Natural& declared,
                       std::int64_t found) {
  if (input.part() != nullptr) {
    input.part()->declared_rows = declared.to_int64();
    return;
  }
  if (declared == Natural(found)) return;
  throw parse_error(input.path(), line.number, "the header declares ", declared,
                    " entries, but the file has ", found, "; ",
                    Natural(found) < declared ? "it is cut short, or the header" : "the header",
                    " is wrong");
}

}  // namespace fibril::io
