#include "io/io.h"

#include <fibril/join.h>
#include <fibril/layout.h>

#include "core/dtype.h"
#include "core/shape.h"
#include "cpu/layout/entries/stored_entries.h"
#include "io/fib.h"
#include "io/file_arrays.h"
#include "io/row_writer.h"

namespace fibril {
namespace {

struct FileType {
  std::string extension;
  bool gzip = false;

  bool is_fib() const { return extension == ".fib" && !gzip; }
  bool is_mtx() const { return extension == ".mtx" || extension == ".mm" || extension == ".ttx"; }
  bool is_tns() const { return extension == ".tns" || extension == ".txt"; }
  bool is_table() const { return extension == ".csv" || extension == ".tsv"; }
};

FileType type_of(const io::Path& path) {
  const auto extension_of = [](const io::Path& name) {
    return lowercase(io::name_of(name.extension()));
  };
  const bool gzip = extension_of(path) == ".gz";
  FileType type{extension_of(gzip ? path.stem() : path), gzip};
  if (type.is_fib() || type.is_mtx() || type.is_tns() || type.is_table()) return type;
  throw io::parse_error(
      path, 0, "the extension ", in_quotes(type.extension + (gzip ? ".gz" : "")),
      " is unknown; use .fib, or .mtx, .mm, .ttx, .tns or .txt with or without .gz");
}

Tensor read_text(const io::Path& path, const FileType& type, const ReadOptions& options,
                 io::Part* part) {
  io::TextInput input(path, part);
  if (type.is_table()) return io::read_table(input, options);
  io::Header header(input);
  std::optional<io::Line> first_row = header.next_row();
  // A file with a banner is Matrix Market, whatever its name. The .tns reader would take the banner
  // for a comment and the size line for an entry.
  if (type.is_mtx() || header.banner()) return io::read_mtx(input, header, first_row, options);
  return io::read_tns(input, header, std::move(first_row), type.extension == ".txt", options);
}

void check_values_fit(const Tensor& tensor, Dtype dtype, const io::Path& path) {
  if (!is_integer(dtype) && (is_complex(dtype) || !is_complex(tensor.dtype()))) return;
  io::blaming(path, [&] {
    tensor.fill_value().to(dtype);
    const Array values = tensor.data();
    for_each_part(values.size(), [&](Range part) {
      for (std::int64_t i = part.begin; i < part.end; ++i) {
        Scalar(values.dtype(), address_of(values, i)).to(dtype);
      }
    });
  });
}

}  // namespace

Tensor io::conform(Tensor tensor, const Path& path, const ReadOptions& options) {
  if (options.shape && options.shape != tensor.shape()) {
    if (options.shape->size() != tensor.shape().size() ||
        cpu::StoredEntries::of(tensor, {.windows = crop(tensor.shape(), *options.shape)}).size() !=
            tensor.nnz()) {
      throw parse_error(path, 0, "the file has shape ", tensor.shape(),
                        ", and its entries do not all lie inside shape ", *options.shape);
    }
    tensor = with_shape(tensor, *options.shape);
  }
  if (options.dtype && options.dtype != tensor.dtype()) {
    check_values_fit(tensor, *options.dtype, path);
    tensor = astype(tensor, *options.dtype);
  }
  return options.format ? asformat(tensor, *options.format) : tensor;
}

Tensor io::read_part(const Path& path, const ReadOptions& options, Part* part) {
  return as_operation(cat("read ", io::name_of(path)), [&] {
    if (options.shape) check_shape(*options.shape);
    if (const int base = options.index_base.value_or(1); base != 0 && base != 1) {
      throw InvalidArgument("index_base must be 0 or 1, not ", base);
    }
    const FileType type = type_of(path);
    if (type.is_fib()) return conform(read_fib(path, options.mmap).tensor, path, options);
    if (options.mmap) throw InvalidArgument("only a .fib file can be mapped; convert it first");
    return conform(read_text(path, type, options, part), path, options);
  });
}

Tensor read(const std::filesystem::path& path, const ReadOptions& options) {
  return io::read_part(path, options, nullptr);
}

void io::write_styled(const Path& path, const Tensor& tensor, const Progress& progress,
                      MtxStyle style) {
  as_operation(cat("write ", io::name_of(path)), [&] {
    const FileType type = type_of(path);
    if (type.is_fib()) return write_fib(path, tensor, {}, progress);
    if (type.is_table()) throw InvalidArgument("only Python writes tables; write .tns or .fib");
    const bool gzip = type.gzip;
    if (type.is_tns()) return write_rows(path, gzip, tns_header(tensor), tensor, false, progress);
    const int diagonal = style.symmetry == Symmetry::skew_symmetric ? -1 : 0;
    const Tensor listed = style.symmetry == Symmetry::general ? tensor : tril(tensor, diagonal);
    const std::string header = mtx_header(listed, type.extension == ".ttx", style);
    write_rows(path, gzip, header, listed, style.pattern, progress);
  });
}

void write(const std::filesystem::path& path, const Tensor& tensor, const WriteOptions& options) {
  io::write_styled(path, tensor, options.progress, {});
}

}  // namespace fibril
