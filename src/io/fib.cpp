#include "io/fib.h"

#include <array>
#include <bit>
#include <cstring>

#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/assemble/raw_levels.h"
#include "backend/cpu/entries/integers.h"
#include "core/buffer.h"
#include "core/errors.h"
#include "core/parallel.h"
#include "core/tensor.h"
#include "io/checksum.h"

namespace fibril::io {
namespace {

static_assert(std::endian::native == std::endian::little, "the arrays are stored as they lie");

constexpr std::string_view magic =
    "\x89"
    "FIB\r\n\x1A\n";
constexpr std::uint32_t latest_version = 2;
constexpr std::int64_t alignment = 64;
constexpr std::int64_t max_header_size = 1 << 20;

// Small enough to be checksummed while it is still in cache.
constexpr std::int64_t block_size = 1 << 18;

/// A dtype's code in a file is its place here, so this list may only grow.
constexpr std::array dtype_of_code{
    Dtype::bool_,    Dtype::int8,    Dtype::int16,   Dtype::int32,     Dtype::int64,
    Dtype::uint8,    Dtype::uint16,  Dtype::uint32,  Dtype::uint64,    Dtype::float16,
    Dtype::bfloat16, Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128};

std::uint32_t code_of(Dtype dtype) {
  return std::ranges::find(dtype_of_code, dtype) - dtype_of_code.begin();
}

/// The first version that can hold the layout, so that older releases read all that they can.
std::uint32_t version_for(const Layout& layout) {
  return layout.is_structured() && layout.packed_bits(layout.level_count() - 1) != 0 ? 2 : 1;
}

struct Preamble {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::uint32_t header_size;
  std::uint32_t rank;
  std::uint32_t array_count;
  std::uint64_t format_size;
  std::array<std::byte, 16> fill;
};

struct ArrayRecord {
  std::uint32_t dtype;
  std::uint32_t crc;
  std::int64_t size;
};

static_assert(sizeof(Preamble) == 48 && sizeof(ArrayRecord) == 16);

std::int64_t aligned(std::int64_t bytes) { return ceil_div(bytes, alignment) * alignment; }

std::string_view bytes_of(const void* data, std::size_t size) {
  return {static_cast<const char*>(data), size};
}

/// The CRC-32 of `bytes` bytes at `data`, which `prepare(range)` may first fill, on all threads.
template <class Prepare>
std::uint32_t checksum(const void* data, std::int64_t bytes, Prepare prepare) {
  const Parts parts(bytes, threads_for(bytes / 8));
  std::vector<Checksum> sums(parts.size());
  parts.run([&](int part, Range range) {
    for (std::int64_t at = range.begin; at < range.end; at += block_size) {
      const Range block{at, std::min(at + block_size, range.end)};
      prepare(block);
      sums[part].append(Checksum::of(static_cast<const char*>(data) + at, block.size()));
    }
  });
  Checksum whole;
  for (const Checksum& sum : sums) whole.append(sum);
  return whole.crc;
}

std::string make_header(const Tensor& tensor, std::span<const Array> arrays) {
  const std::string format = tensor.format().to_string();
  std::string header(sizeof(Preamble), '\0');
  header += bytes_of(tensor.shape().data(), tensor.shape().size() * sizeof(std::int64_t));
  for (const Array& array : arrays) {
    const ArrayRecord record{.dtype = code_of(array.dtype()),
                             .crc = checksum(array.data(), array.nbytes(), [](Range) {}),
                             .size = array.size()};
    header += bytes_of(&record, sizeof record);
  }
  header += format;
  header.resize(aligned(std::ssize(header) + 4) - 4);

  Preamble preamble{.magic = {},
                    .version = version_for(layout_of(tensor)),
                    .header_size = static_cast<std::uint32_t>(header.size() + 4),
                    .rank = static_cast<std::uint32_t>(tensor.ndim()),
                    .array_count = static_cast<std::uint32_t>(arrays.size()),
                    .format_size = format.size(),
                    .fill = {}};
  std::ranges::copy(magic, preamble.magic.begin());
  std::memcpy(preamble.fill.data(), tensor.fill_value().data(), itemsize(tensor.dtype()));
  std::memcpy(header.data(), &preamble, sizeof preamble);
  const std::uint32_t crc = Checksum::of(header.data(), std::ssize(header)).crc;
  return header.append(bytes_of(&crc, sizeof crc));
}

/// The file, as pieces that lie in `header` or in the tensor.
std::vector<std::string_view> pieces_of(const Tensor& tensor, std::string& header) {
  std::vector<Array> arrays;
  for (const LevelArrays& level : levels_of(tensor)) {
    if (level.positions) arrays.push_back(level.positions);
    if (level.coordinates) arrays.push_back(level.coordinates);
  }
  arrays.push_back(tensor.storage().values());
  header = make_header(tensor, arrays);

  static constexpr std::array<char, alignment> zeros{};
  std::vector<std::string_view> pieces{header};
  for (const Array& array : arrays) {
    pieces.push_back(bytes_of(array.data(), array.nbytes()));
    pieces.emplace_back(zeros.data(), aligned(array.nbytes()) - array.nbytes());
  }
  return pieces;
}

std::int64_t total_size(std::span<const std::string_view> pieces) {
  std::int64_t total = 0;
  for (const std::string_view piece : pieces) total += std::ssize(piece);
  return total;
}

class FibReader {
 public:
  using ReadAt = std::function<void(std::int64_t offset, void* to, std::int64_t bytes)>;

  FibReader(const Path& path, std::int64_t size, ReadAt read_at)
      : path_(path), size_(size), read_at_(std::move(read_at)) {}

  Tensor read() && {
    const Preamble preamble = read_header();
    const auto shape = take<std::int64_t>(preamble.rank);
    const auto records = take<ArrayRecord>(preamble.array_count);
    const auto format = take<char>(preamble.format_size);
    const std::vector<Array> arrays = read_arrays(records);
    const Scalar fill(arrays.back().dtype(), preamble.fill.data());
    check_booleans(arrays.back());
    check_booleans({fill.dtype(), fill.data(), 1});
    try {
      return to_tensor({shape, bytes_of(format.data(), format.size())}, arrays, fill);
    } catch (const InvalidArgument& error) {
      fail(error.reason());
    } catch (const Overflow& error) {
      fail(error.reason());
    }
  }

 private:
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw parse_error(path_, 0, parts...);
  }

  Preamble read_header() {
    Preamble preamble{};
    read_at_(0, &preamble, std::min<std::int64_t>(size_, sizeof preamble));
    if (!std::ranges::equal(preamble.magic, magic)) fail("this is not a .fib file");
    if (preamble.version > latest_version) {
      fail("the file has .fib version ", preamble.version, ", but this Fibril reads up to version ",
           latest_version, "; upgrade Fibril");
    }
    const std::int64_t bytes = preamble.header_size;
    if (size_ < std::max(bytes, alignment)) fail("the file is cut short, or its header is damaged");
    if (preamble.version == 0 || bytes < alignment || bytes % alignment != 0 ||
        bytes > max_header_size) {
      fail("the header is damaged");
    }
    header_.resize(bytes);
    read_at_(0, header_.data(), bytes);
    // The checksum must cover the preamble that is used, though the bytes may have changed since.
    std::memcpy(header_.data(), &preamble, sizeof preamble);
    std::uint32_t crc = 0;
    std::memcpy(&crc, &header_[bytes - 4], sizeof crc);
    if (crc != Checksum::of(header_.data(), bytes - 4).crc) fail("the header is damaged");
    unread_ = std::string_view(header_).substr(sizeof preamble);
    return preamble;
  }

  template <class T>
  std::vector<T> take(std::uint64_t count) {
    if (count > unread_.size() / sizeof(T)) fail("the header is shorter than its contents");
    std::vector<T> items(count);
    std::copy_n(unread_.data(), count * sizeof(T), reinterpret_cast<char*>(items.data()));
    unread_.remove_prefix(count * sizeof(T));
    return items;
  }

  std::vector<Array> read_arrays(std::span<const ArrayRecord> records) const {
    if (records.empty()) fail("the header lists no values");
    std::int64_t expected = std::ssize(header_);
    for (const ArrayRecord& record : records) {
      if (record.dtype >= dtype_of_code.size()) fail("a dtype is unknown");
      const int width = itemsize(dtype_of_code[record.dtype]);
      if (record.size < 0 || record.size > (size_ - expected) / width) {
        fail("the file is cut short");
      }
      expected += aligned(record.size * width);
    }
    if (expected > size_) fail("the file is cut short");
    if (expected < size_) fail("the file has ", size_ - expected, " bytes after its last array");
    require_memory(size_, "the tensor");

    std::vector<Array> arrays;
    for (std::int64_t offset = std::ssize(header_); const ArrayRecord& record : records) {
      arrays.push_back(read_array(record, offset));
      offset += aligned(arrays.back().nbytes());
    }
    return arrays;
  }

  Array read_array(const ArrayRecord& record, std::int64_t offset) const {
    const Buffer buffer(dtype_of_code[record.dtype], record.size);
    const std::int64_t bytes = buffer.nbytes();
    const std::uint32_t crc = checksum(buffer.at(0), bytes, [&](Range block) {
      read_at_(offset + block.begin, buffer.at(0) + block.begin, block.size());
    });
    std::array<char, alignment> padding{};
    read_at_(offset + bytes, padding.data(), aligned(bytes) - bytes);
    if (crc != record.crc || padding != decltype(padding){}) {
      fail("the array at byte ", offset, " is damaged: its checksum does not match");
    }
    return buffer.array();
  }

  void check_booleans(ArrayView values) const {
    if (values.dtype() != Dtype::bool_) return;
    if (cpu::upper_bound_of({Dtype::uint8, values.data(), values.size()}) > 2) {
      fail("a boolean is neither 0 nor 1");
    }
  }

  /// A checksum does not show that the writer was right, so the arrays are validated in full.
  Tensor to_tensor(const Layout& layout, const std::vector<Array>& arrays,
                   const Scalar& fill) const {
    std::vector<LevelArrays> levels(layout.level_count());
    auto next = arrays.begin();
    const auto take_array = [&] {
      if (next == arrays.end()) fail("there are too few arrays for format ", layout.format());
      return *next++;
    };
    for (int l = 0; l < layout.level_count(); ++l) {
      if (has_positions(layout.levels()[l].kind)) levels[l].positions = take_array();
      if (has_coordinates(layout.levels()[l].kind)) levels[l].coordinates = take_array();
    }
    const Array values = take_array();
    if (next != arrays.end()) fail("there are too many arrays for format ", layout.format());
    Arrays stored{std::move(levels), values};
    cpu::check_stored(layout, stored);
    return cpu::make_tensor(layout, std::move(stored), fill);
  }

  const Path& path_;
  std::int64_t size_;
  ReadAt read_at_;
  std::string header_;
  std::string_view unread_;
};

}  // namespace

Tensor read_fib(const Path& path) {
  const InputFile file(path);
  return FibReader(path, file.size(), std::bind_front(&InputFile::read_at, &file)).read();
}

Tensor from_fib_bytes(std::string_view bytes, const Path& name) {
  const auto read_at = [&](std::int64_t offset, void* to, std::int64_t count) {
    std::copy_n(bytes.data() + offset, count, static_cast<char*>(to));
  };
  return FibReader(name, std::ssize(bytes), read_at).read();
}

void write_fib(const Path& path, const Tensor& tensor, const Progress& progress) {
  OutputFile file(path);
  std::string header;
  const std::vector<std::string_view> pieces = pieces_of(tensor, header);
  const auto total = static_cast<double>(total_size(pieces));
  double written = 0;
  for (const std::string_view piece : pieces) {
    for (std::size_t at = 0; at < piece.size(); at += 16 * block_size) {
      const std::string_view block = piece.substr(at, 16 * block_size);
      file.write(block);
      written += static_cast<double>(block.size());
      if (progress) progress(written / total);
    }
  }
  file.commit();
}

Array to_fib_bytes(const Tensor& tensor) {
  std::string header;
  const std::vector<std::string_view> pieces = pieces_of(tensor, header);
  const Buffer bytes(Dtype::uint8, total_size(pieces));
  for (char* to = bytes.data<char>(); const std::string_view piece : pieces) {
    for_each_part(std::ssize(piece), [&](Range part) {
      std::memcpy(to + part.begin, &piece[part.begin], part.size());
    });
    to += piece.size();
  }
  return bytes.array();
}

}  // namespace fibril::io
