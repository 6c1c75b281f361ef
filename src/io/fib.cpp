#include "io/fib.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "core/buffer.h"
#include "core/errors.h"
#include "core/parallel.h"
#include "core/tensor.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/simd/values.h"
#include "io/checksum.h"
#include "io/file_arrays.h"
#include "io/mapped_tensor.h"

namespace fibril::io {
namespace {

static_assert(std::endian::native == std::endian::little, "the arrays are stored as they lie");

constexpr std::string_view magic =
    "\x89"
    "FIB\r\n\x1A\n";
constexpr std::uint32_t latest_version = 3;
constexpr std::int64_t alignment = 64;
constexpr std::int64_t max_header_size = 1 << 20;

// A block is small enough to be checksummed while it is still in cache.
constexpr std::int64_t block_size = 1 << 18;

// From this version on, the tensor's arrays are followed by a checksum for each block of them, and
// by the labels.
constexpr std::uint32_t appendix_version = 3;
constexpr std::int64_t checked_block = 1 << 16;

// A tensor of fewer bytes is checked whole in a few milliseconds, so it needs no checksums of
// blocks.
constexpr std::int64_t large_tensor = 1 << 24;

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

/// The checksum of each block of `step` bytes, computed on all threads. `prepare(block)` is called
/// first, and may fill the block.
template <class Prepare>
std::vector<Checksum> checksums_of(std::string_view bytes, std::int64_t step, Prepare prepare) {
  std::vector<Checksum> sums(ceil_div(std::ssize(bytes), step));
  Parts(std::ssize(sums), threads_for(std::ssize(bytes) / 8)).run([&](int /*part*/, Range range) {
    for (std::int64_t at = range.begin; at < range.end; ++at) {
      const Range block{at * step, std::min<std::int64_t>((at + 1) * step, std::ssize(bytes))};
      prepare(block);
      sums[at] = Checksum::of(&bytes[block.begin], block.size());
    }
  });
  return sums;
}

std::uint32_t crc_of_whole(const std::vector<Checksum>& blocks) {
  Checksum whole;
  for (const Checksum& block : blocks) whole.append(block);
  return whole.crc;
}

std::string make_header(const Tensor& tensor, std::uint32_t version,
                        std::span<const ArrayRecord> records) {
  const std::string format = tensor.format().to_string();
  std::string header(sizeof(Preamble), '\0');
  header += bytes_of(tensor.shape().data(), tensor.shape().size() * sizeof(std::int64_t));
  header += bytes_of(records.data(), records.size_bytes());
  header += format;
  header.resize(aligned(std::ssize(header) + 4) - 4);

  Preamble preamble{.magic = {},
                    .version = version,
                    .header_size = static_cast<std::uint32_t>(header.size() + 4),
                    .rank = static_cast<std::uint32_t>(tensor.ndim()),
                    .array_count = static_cast<std::uint32_t>(records.size()),
                    .format_size = format.size(),
                    .fill = {}};
  std::ranges::copy(magic, preamble.magic.begin());
  std::memcpy(preamble.fill.data(), tensor.fill_value().data(), itemsize(tensor.dtype()));
  std::memcpy(header.data(), &preamble, sizeof preamble);
  const std::uint32_t crc = Checksum::of(header.data(), std::ssize(header)).crc;
  return header.append(bytes_of(&crc, sizeof crc));
}

/// The bytes of a file, as views into this object, the tensor and the labels.
class FibPieces {
 public:
  FibPieces(const Tensor& tensor, bool has_appendix, std::string_view labels) : pieces_(1) {
    const auto add_own = [&](const Array& array) {
      if (!array) return;
      for (const Checksum& block : add(array)) block_checksums_.push_back(block.crc);
    };
    for (const LevelArrays& level : levels_of(tensor)) {
      add_own(level.positions);
      add_own(level.coordinates);
    }
    add_own(tensor.storage().values());
    if (has_appendix) {
      add(borrow(block_checksums_));
      add(borrow({Dtype::uint8, labels.data(), std::ssize(labels)}));
    }
    const std::uint32_t version = has_appendix ? appendix_version : version_for(layout_of(tensor));
    header_ = make_header(tensor, version, records_);
    pieces_[0] = header_;
  }
  FibPieces(const FibPieces&) = delete;
  FibPieces& operator=(const FibPieces&) = delete;
  ~FibPieces() = default;

  auto begin() const { return pieces_.begin(); }
  auto end() const { return pieces_.end(); }

 private:
  /// Appends an array to the file, and returns the checksums of its blocks.
  std::vector<Checksum> add(const Array& array) {
    static constexpr std::array<char, alignment> zeros{};
    pieces_.push_back(bytes_of(array.data(), array.nbytes()));
    std::vector<Checksum> blocks = checksums_of(pieces_.back(), checked_block, [](Range) {});
    records_.push_back({code_of(array.dtype()), crc_of_whole(blocks), array.size()});
    pieces_.emplace_back(zeros.data(), aligned(array.nbytes()) - array.nbytes());
    return blocks;
  }

  std::vector<ArrayRecord> records_;
  std::vector<std::uint32_t> block_checksums_;
  std::string header_;
  std::vector<std::string_view> pieces_;
};

std::int64_t total_size(std::span<const std::string_view> pieces) {
  std::int64_t total = 0;
  for (const std::string_view piece : pieces) total += std::ssize(piece);
  return total;
}

/// An array of a file, before it is read.
struct ArrayPlace {
  Dtype dtype;
  std::int64_t size;
  std::int64_t offset;
  std::uint32_t crc;

  std::int64_t nbytes() const { return size * itemsize(dtype); }
};

class FibReader {
 public:
  using ReadAt = std::function<void(std::int64_t offset, void* to, std::int64_t bytes)>;

  /// Reads the header.
  FibReader(const Path& path, std::int64_t size, ReadAt read_at)
      : path_(path), size_(size), read_at_(std::move(read_at)), preamble_(read_header()) {
    shape_ = take<std::int64_t>(preamble_.rank);
    const auto records = take<ArrayRecord>(preamble_.array_count);
    format_ = take<char>(preamble_.format_size);
    locate_arrays(records);
  }

  explicit FibReader(const InputFile& file)
      : FibReader(file.path(), file.size(), std::bind_front(&InputFile::read_at, &file)) {}

  FibContents read() const {
    require_memory(size_, "the tensor");
    const Layout layout = this->layout();
    const auto load = [&](const ArrayPlace& place) { return read_array(place); };
    Arrays arrays{load_levels<LevelArrays>(layout, load), load(places_.back())};
    // The blocks' checksums are not needed here, but damage to them is still reported.
    if (!appendix_.empty()) read_array(appendix_[0]);
    check_file_arrays(path_, layout, arrays);
    return {cpu::make_tensor(layout, std::move(arrays), fill()), labels()};
  }

  FibContents map(const std::shared_ptr<const MappedFile>& file) const {
    const auto in_file = [&](const ArrayPlace& place) {
      return borrow({place.dtype, file->at(place.offset), place.size}, file);
    };
    std::int64_t blocks_before = 0;
    const auto load = [&](const ArrayPlace& place) -> MappedArray {
      if (appendix_.empty()) {  // The whole array is one block.
        const Array crc = cpu::cast_array(std::array{place.crc}, Dtype::uint32);
        return {*file, in_file(place), std::max<std::int64_t>(place.nbytes(), 1), crc};
      }
      const std::int64_t blocks = ceil_div(place.nbytes(), checked_block);
      const std::int64_t first = std::exchange(blocks_before, blocks_before + blocks);
      return {*file, in_file(place), checked_block, part_of(in_file(appendix_[0]), first, blocks)};
    };
    const Layout layout = this->layout();
    std::vector<MappedLevel> levels = load_levels<MappedLevel>(layout, load);
    const auto make = [&] {
      return mapped_tensor(file, layout, std::move(levels), load(places_.back()), fill());
    };
    return {blaming(path_, make), labels()};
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

  void locate_arrays(std::span<const ArrayRecord> records) {
    std::int64_t offset = std::ssize(header_);
    for (const ArrayRecord& record : records) {
      if (record.dtype >= dtype_of_code.size()) fail("a dtype is unknown");
      const Dtype dtype = dtype_of_code[record.dtype];
      if (record.size < 0 || record.size > (size_ - offset) / itemsize(dtype)) {
        fail("the file is cut short");
      }
      places_.push_back({.dtype = dtype, .size = record.size, .offset = offset, .crc = record.crc});
      offset += aligned(places_.back().nbytes());
    }
    const bool has_appendix = preamble_.version >= appendix_version;
    if (places_.size() < (has_appendix ? 3U : 1U)) fail("the header lists no values");
    if (offset > size_) fail("the file is cut short");
    if (offset < size_) fail("the file has ", size_ - offset, " bytes after its last array");
    if (has_appendix) split_off_appendix();
  }

  void split_off_appendix() {
    appendix_.assign(places_.end() - 2, places_.end());
    places_.resize(places_.size() - 2);
    std::int64_t blocks = 0;
    for (const ArrayPlace& place : places_) blocks += ceil_div(place.nbytes(), checked_block);
    if (appendix_[0].dtype != Dtype::uint32 || appendix_[0].size != blocks ||
        appendix_[1].dtype != Dtype::uint8) {
      fail("the last two arrays are not the blocks' checksums and the labels");
    }
  }

  Layout layout() const {
    return blaming(path_, [&] { return Layout(shape_, bytes_of(format_.data(), format_.size())); });
  }

  Scalar fill() const {
    const Dtype dtype = places_.back().dtype;
    check_booleans(path_, {dtype, preamble_.fill.data(), 1});
    return {dtype, preamble_.fill.data()};
  }

  std::string labels() const {
    if (appendix_.empty()) return "";
    const Array text = read_array(appendix_[1]);
    return std::string(bytes_of(text.data(), text.size()));
  }

  /// Calls `load` on each array but the values, in order.
  template <class LevelOfArrays, class Load>
  std::vector<LevelOfArrays> load_levels(const Layout& layout, Load load) const {
    std::vector<LevelOfArrays> levels(layout.level_count());
    std::size_t next = 0;
    const auto load_next = [&] {
      if (next + 1 == places_.size()) fail("there are too few arrays for format ", layout.format());
      return load(places_[next++]);
    };
    for (int l = 0; l < layout.level_count(); ++l) {
      if (has_positions(layout.levels()[l].kind)) levels[l].positions = load_next();
      if (has_coordinates(layout.levels()[l].kind)) levels[l].coordinates = load_next();
    }
    if (next + 1 < places_.size()) fail("there are too many arrays for format ", layout.format());
    return levels;
  }

  Array read_array(const ArrayPlace& place) const {
    const Buffer buffer(place.dtype, place.size);
    const std::int64_t bytes = buffer.nbytes();
    const auto blocks = checksums_of(bytes_of(buffer.at(0), bytes), block_size, [&](Range block) {
      read_at_(place.offset + block.begin, buffer.at(0) + block.begin, block.size());
    });
    std::array<char, alignment> padding{};
    read_at_(place.offset + bytes, padding.data(), aligned(bytes) - bytes);
    if (crc_of_whole(blocks) != place.crc || padding != decltype(padding){}) {
      fail("the array at byte ", place.offset, " is damaged: its checksum does not match");
    }
    return buffer.array();
  }

  const Path& path_;
  std::int64_t size_;
  ReadAt read_at_;
  std::string header_;
  std::string_view unread_;
  Preamble preamble_;
  Shape shape_;
  std::vector<char> format_;
  std::vector<ArrayPlace> places_;    // The tensor's arrays.
  std::vector<ArrayPlace> appendix_;  // Empty, or the blocks' checksums and the labels.
};

}  // namespace

FibContents read_fib(const Path& path, bool mmap) {
  if (!mmap) return FibReader(InputFile(path)).read();
  const auto file = std::make_shared<const MappedFile>(path);
  return FibReader(file->input()).map(file);
}

Tensor from_fib_pieces(std::span<const std::string_view> pieces, const Path& name) {
  const auto read_at = [&](std::int64_t offset, void* to, std::int64_t count) {
    for (std::size_t copied = 0; const std::string_view piece : pieces) {
      const std::int64_t skipped = std::min<std::int64_t>(offset, std::ssize(piece));
      copied += piece.copy(static_cast<char*>(to) + copied, count - copied, skipped);
      offset -= skipped;
    }
  };
  return FibReader(name, total_size(pieces), read_at).read().tensor;
}

void write_fib(const Path& path, const Tensor& tensor, std::string_view labels,
               const Progress& progress) {
  OutputFile file(path);
  const FibPieces pieces(tensor, !labels.empty() || tensor.nbytes() >= large_tensor, labels);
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

std::vector<Array> to_fib_pieces(const Tensor& tensor) {
  struct Owner {
    explicit Owner(Tensor held) : tensor(std::move(held)), file(tensor, false, {}) {}
    Tensor tensor;
    FibPieces file;
  };
  const auto owner = std::make_shared<const Owner>(tensor);
  std::vector<Array> pieces;
  for (const std::string_view piece : owner->file) {
    if (piece.empty()) continue;
    pieces.emplace_back(Dtype::uint8, std::shared_ptr<const void>(owner, piece.data()),
                        std::ssize(piece));
  }
  return pieces;
}

}  // namespace fibril::io
