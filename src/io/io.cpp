#include "io/io.h"

#include "core/errors.h"
#include "core/shape.h"
#include "io/conform.h"
#include "io/fib.h"
#include "io/mtx.h"
#include "io/row_writer.h"
#include "io/tns.h"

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
  const io::Path name = lowercase(path.filename().string());
  const bool gzip = name.extension() == ".gz";
  FileType type{(gzip ? name.stem() : name).extension().string(), gzip};
  if (type.is_fib() || type.is_mtx() || type.is_tns() || type.is_table()) return type;
  throw io::parse_error(
      path, 0, "the extension ", in_quotes(type.extension + (gzip ? ".gz" : "")),
      " is unknown; use .fib, or .mtx, .mm, .ttx, .tns or .txt with or without .gz");
}

Tensor read_text(const io::Path& path, const FileType& type, const ReadOptions& options,
                 io::Part* part) {
  io::TextInput input(path, part);
  io::Header header(input);
  std::optional<io::Line> first_row = header.next_row();
  // As .tns, a banner would pass for a comment and the size line for an entry.
  if (type.is_mtx() || header.banner()) return io::read_mtx(input, header, first_row, options);
  return io::read_tns(input, header, std::move(first_row), options);
}

}  // namespace

Tensor io::read_part(const Path& path, const ReadOptions& options, Part* part) {
  return as_operation(cat("read ", path.string()), [&] {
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

void write(const std::filesystem::path& path, const Tensor& tensor, const WriteOptions& options) {
  as_operation(cat("write ", path.string()), [&] {
    const FileType type = type_of(path);
    if (type.is_fib()) return io::write_fib(path, tensor, {}, options.progress);
    if (type.is_table()) throw InvalidArgument("only Python writes tables; write .tns or .fib");
    const std::string header =
        type.is_mtx() ? io::mtx_header(tensor, type.extension == ".ttx") : io::tns_header(tensor);
    io::write_rows(path, type.gzip, header, tensor, options.progress);
  });
}

}  // namespace fibril
