// Tables of coordinates, by the rules in docs/files.md. Python reads its tables with Arrow, and can
// choose among their columns. Here the values must come last.
#include <algorithm>

#include "cpu/simd/values.h"
#include "io/rows.h"
#include "io/text_formats.h"

namespace fibril::io {
namespace {

constexpr std::size_t npos = std::string_view::npos;

char separator_of(const Line& line) {
  constexpr std::string_view separators = "\t;|,";
  return separators[std::min(separators.find_first_of(line.text), separators.size() - 1)];
}

Fields cells_of(const Line& line) { return split_fields(line.text, separator_of(line)); }

std::optional<Line> next_row_with(std::size_t cells, TextInput& input) {
  std::optional<Line> line = input.next_line();
  while (line && (cells_of(*line).size() < cells || line->text.starts_with("# "))) {
    line = input.next_line();
  }
  return line;
}

/// The extents, if the axes have names like `dim_0[1..5]`, as those that Fibril writes do.
std::optional<Shape> extents_named(std::span<const std::string_view> names) {
  Shape extents;
  for (const std::string_view name : names) {
    const std::size_t range = name.rfind("[1..");
    if (range == npos || !name.ends_with(']')) continue;
    extents.push_back(parse_size(name.substr(range + 4, name.size() - range - 5)));
  }
  if (extents.empty()) return std::nullopt;
  if (extents.size() == names.size()) return extents;
  throw BadLine{"some axes have a range such as [1..5] in their name, so all need one"};
}

void check_names(const Fields& names, bool pattern) {
  if (std::ranges::any_of(names, is_number)) {
    throw BadLine{"there are numbers in place of the columns' names; pass header=False"};
  }
  const auto is_value = [](std::string_view name) { return lowercase(name) == "value"; };
  if (std::ranges::find_if(names, is_value) != names.end() - (pattern ? 0 : 1) ||
      std::ranges::any_of(names, &std::string_view::empty)) {
    throw BadLine{cat("every column needs a name, and the last must be 'value' unless you pass ",
                      "pattern=True, but they are ", in_quotes(cat(names)))};
  }
}

/// Whether no row below the names has a decimal point, an exponent, NaN or infinity. A spreadsheet
/// saves 5.0 as 5, so the first row alone does not tell. A pipe cannot be read twice, so only its
/// first row is tested.
bool has_only_integers(const Path& path, const Line& first_row) {
  const auto is_whole = [](const Line& row) { return row.text.find_first_of(".eEnN") == npos; };
  if (!std::filesystem::is_regular_file(path)) return is_whole(first_row);
  for (TextInput input(path); const auto line = input.next_line();) {
    if (line->number >= first_row.number && !is_whole(*line)) return false;
  }
  return true;
}

bool holds_zero(const Array& coordinates) {
  const Array wide = cpu::cast_array(coordinates, Dtype::int64);
  return std::ranges::count(wide.as<std::int64_t>(), 0) > 0;
}

}  // namespace

Tensor read_table(TextInput& input, const ReadOptions& options) {
  const Path& path = input.path();
  const bool has_names = options.header.value_or(true);
  // A row of one cell above the names is a title.
  const std::optional<Line> top = next_row_with(has_names ? 2 : 1, input);
  if (!top) throw parse_error(path, 0, "the file has no row of several cells");
  const Fields columns = cells_of(*top);
  const std::size_t rank = columns.size() - (options.pattern ? 0 : 1);
  if (rank < 1 || rank > max_rank) throw rank_error(path, top->number, 1, rank);
  const std::optional<Shape> stated = at_line(path, *top, [&] {
    if (has_names) check_names(columns, options.pattern);
    return extents_named(std::span(columns).first(rank));
  });
  std::vector<Line> peeked;
  if (const auto row = has_names ? next_row_with(1, input) : top) peeked.push_back(*row);

  const bool is_whole = stated && !options.pattern && !options.dtype && !peeked.empty() &&
                        has_only_integers(path, peeked[0]);
  const RowFormat format{
      .bounds = stated.value_or(Shape(rank, unbounded)),
      .index_base = stated ? stated_base(path, 1, options) : options.index_base.value_or(0),
      .value_columns = options.pattern ? 0 : 1,
      .dtype = options.dtype.value_or(is_whole ? Dtype::int64 : Dtype::float64),
      .delimiter = separator_of(*top),
      .is_table = true};
  const Rows rows = Rows::read(input, peeked, format, options.progress);
  Tensor tensor = rows.to_tensor(stated.value_or(rows.bounding_shape()), Format(), Scalar(0));
  const bool knows_base = stated || options.index_base || tensor.nnz() == 0;
  if (knows_base || std::ranges::any_of(tensor.coords(), holds_zero)) return tensor;
  throw parse_error(path, 0, "its coordinates may count from 0 or from 1; pass index_base=");
}

}  // namespace fibril::io
