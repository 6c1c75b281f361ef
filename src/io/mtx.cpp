#include <fibril/create.h>

#include <algorithm>
#include <array>

#include "core/dtype.h"
#include "core/errors.h"
#include "cpu/simd/values.h"
#include "io/rows.h"
#include "io/text_formats.h"

namespace fibril::io {
namespace {

constexpr std::array symmetries{"general", "symmetric", "skew-symmetric", "hermitian"};

struct Banner {
  std::optional<int> rank;  ///< Unset for a tensor, whose size line gives the rank.
  bool is_array = false;
  int value_columns = 1;
  Dtype dtype = Dtype::float64;
  Symmetry symmetry = Symmetry::general;
};

std::ptrdiff_t choice(std::string_view word, const Fields& choices) {
  const auto found = std::ranges::find(choices, word);
  if (found != choices.end()) return found - choices.begin();
  throw BadLine{cat("the banner has ", in_quotes(word), " in place of one of ", choices)};
}

Banner parse_banner(const Line& line) {
  const Fields words = split_fields(line.text);
  if (words.size() != 5) {
    throw BadLine{"the banner should be like '%%MatrixMarket matrix coordinate real general'"};
  }
  Banner banner;
  choice(words[1], {"matrix", "vector", "tensor"});
  if (words[1] != "tensor") banner.rank = words[1] == "matrix" ? 2 : 1;
  banner.is_array = choice(words[2], {"coordinate", "array"}) == 1;
  const std::string_view field = words[3];
  choice(field, {"real", "float", "double", "integer", "unsigned-integer", "complex", "pattern"});
  if (field == "integer") banner.dtype = Dtype::int64;
  if (field == "unsigned-integer") banner.dtype = Dtype::uint64;
  if (field == "complex") banner.dtype = Dtype::complex128;
  if (field == "complex" || field == "pattern") banner.value_columns = field == "complex" ? 2 : 0;
  banner.symmetry =
      static_cast<Symmetry>(choice(words[4], Fields(symmetries.begin(), symmetries.end())));
  if (field == "pattern" && (banner.is_array || banner.symmetry > Symmetry::symmetric)) {
    throw BadLine{cat("a pattern cannot be ", banner.is_array ? "an array" : words[4])};
  }
  return banner;
}

Shape declared_shape(const Path& path, const Line& line, const Banner& banner, Shape sizes) {
  if (sizes.empty()) throw parse_error(path, line.number, "there are no sizes");
  if (!banner.is_array) sizes.pop_back();
  if (std::ssize(sizes) > max_rank) throw rank_error(path, line.number, 1, sizes.size());
  if (banner.symmetry != Symmetry::general && (sizes.size() != 2 || sizes[0] != sizes[1])) {
    throw parse_error(path, line.number, "only a square matrix has a symmetry, not shape ", sizes);
  }
  return sizes;
}

}  // namespace

MtxStyle mtx_style_of(const Path& path) {
  TextInput input(path);
  Header header(input);
  header.next_row();
  const std::optional<Line>& line = header.banner();
  const Banner banner = line ? at_line(path, *line, [&] { return parse_banner(*line); }) : Banner();
  return {banner.symmetry, banner.value_columns == 0};
}

Tensor read_mtx(TextInput& input, const Header& header, const std::optional<Line>& size_line,
                const ReadOptions& options) {
  const Path& path = input.path();
  const std::optional<Line>& banner_line = header.banner();
  if (!banner_line) {
    throw parse_error(path, 1,
                      "the '%%MatrixMarket' banner is missing or misspelt; a file of "
                      "nothing but entries should be named .tns");
  }
  const Banner banner = at_line(path, *banner_line, [&] { return parse_banner(*banner_line); });
  if (!size_line) throw parse_error(path, input.lines_read() + 1, "the file ends before its sizes");
  const int counts = banner.is_array ? 0 : 1;
  Shape sizes = header.sizes(*size_line);
  // Some writers call a vector a matrix, and give it one extent. In a pattern, two numbers are
  // more likely the first entry of a file that lacks its sizes.
  const bool is_vector =
      banner.rank == 2 && banner.value_columns > 0 && std::ssize(sizes) == 1 + counts;
  if (banner.rank && !is_vector) sizes = header.sizes(*size_line, *banner.rank + counts);
  const Shape shape = declared_shape(path, *size_line, banner, sizes);

  if (banner.is_array && input.part() != nullptr) {
    throw parse_error(path, 0, "a dense array cannot be read in parts; convert it to .fib first");
  }
  RowFormat format{.bounds = banner.is_array ? Shape() : shape,
                   .index_base = header.index_base(std::nullopt, options),
                   .value_columns = options.pattern && !banner.is_array ? 0 : banner.value_columns};
  if (format.columns() == 0) throw parse_error(path, size_line->number, "there are no sizes");
  choose_dtype(format, path, header.noted_dtype(), banner.dtype, options);
  const Rows rows = Rows::read(input, {}, format, options.progress);
  header.check_end();

  const bool is_general = banner.symmetry == Symmetry::general;
  const Format layout = is_general && !options.shape ? options.format.value_or(Format()) : Format();
  const Tensor stored = [&] {
    if (!banner.is_array) {
      check_entry_count(input, *size_line, sizes.back(), rows.size());
      return rows.to_tensor(shape, layout, Scalar(0));
    }
    // Some writers list a skew-symmetric matrix's diagonal too, which the count gives away.
    const bool lists_diagonal =
        !is_general && stored_cells(shape, Symmetry::symmetric) == Natural(rows.size());
    const Symmetry listed = lists_diagonal ? Symmetry::symmetric : banner.symmetry;
    check_entry_count(input, *size_line, stored_cells(shape, listed), rows.size());
    const Array cells = cpu::collect_values(rows);
    if (!is_general) return from_lower_triangle(cells, shape[0], listed);
    return from_dense(cells, shape, {.format = layout, .order = Order::column_major});
  }();
  return is_general ? stored : mirror(stored, banner.symmetry, path);
}

std::string mtx_header(const Tensor& tensor, bool any_rank, MtxStyle style) {
  const int rank = tensor.ndim();
  if (rank == 0 || (rank > 2 && !any_rank)) {
    throw InvalidArgument("Matrix Market holds a matrix or a vector, not shape ", tensor.shape(),
                          "; reshape or unfold it, or write .tns or .fib");
  }
  const bool stores_every_cell = Natural(tensor.nnz()) == Natural::product(tensor.shape());
  if (!stores_every_cell && !cpu::is_zero(tensor.fill_value())) {
    throw InvalidArgument("Matrix Market cannot hold the fill value ", tensor.fill_value(),
                          "; write .tns or .fib");
  }
  const Dtype dtype = tensor.dtype();
  const char* field = dtype == Dtype::uint64 ? "unsigned-integer" : "integer";
  if (is_inexact(dtype)) field = is_complex(dtype) ? "complex" : "real";
  if (style.pattern) field = "pattern";
  const char* object = rank == 2 ? "matrix" : "vector";
  std::string text = cat("%%MatrixMarket ", rank > 2 ? "tensor" : object, " coordinate ", field,
                         " ", symmetries.at(static_cast<std::size_t>(style.symmetry)),
                         "\n% fibril dtype: ", dtype, "\n");
  for (const std::int64_t extent : tensor.shape()) text += cat(extent, " ");
  return text + cat(tensor.nnz(), "\n");
}

}  // namespace fibril::io
