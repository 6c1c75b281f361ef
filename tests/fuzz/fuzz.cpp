// One fuzzer for each parser, chosen by FUZZ_TARGET. Any input must give one of the documented
// errors, or a result that is canonical and survives a round trip.
#include <fibril/fibril.h>
#include <fuzzer/FuzzedDataProvider.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>

#include "../cpp/fib_bytes.h"
#include "core/tensor.h"
#include "core/text.h"
#include "core/tuning.h"
#include "cpu/layout/assemble/raw_levels.h"
#include "io/io.h"
#include "io/quotes.h"

namespace fibril {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

/// An error in here is a finding too.
void check_tensor(const Tensor& tensor) noexcept {  // NOLINT(bugprone-exception-escape)
  if (tensor.nbytes() > tuning.memory_limit / 64) return;
  cpu::check_stored(layout_of(tensor), {levels_of(tensor), tensor.storage().values()});
  const std::string file = test::fib_bytes(tensor);
  require(test::fib_bytes(test::from_fib_bytes(file)) == file);
  const Tensor listed = asformat(transpose(tensor), "coo");
  cpu::check_stored(layout_of(listed), {levels_of(listed), listed.storage().values()});
  require(listed.nnz() == tensor.nnz());
}

void fuzz_format(const std::string& text) {
  Format format(text);
  format = format.with_ndim(format.ndim().value_or(2));
  [&]() noexcept { require(Format(format.to_string()) == format); }();
  Shape shape(*format.ndim(), 1);
  std::fill_n(shape.begin(), std::min<std::size_t>(shape.size(), 3), 3);
  check_tensor(asformat(random(shape, 1), format));
}

void fuzz_einsum(const std::string& text) {
  // Each operand gets about as many axes as its subscripts name, so that most inputs get far.
  std::vector<Shape> shapes(1);
  for (const char symbol : std::string_view(text).substr(0, text.find('-'))) {
    if (symbol == ',') shapes.emplace_back();
    if (symbol >= '.' && shapes.back().size() < 6) shapes.back().push_back(1 + (symbol % 2));
  }
  std::vector<Tensor> operands;
  for (const Shape& shape : shapes) {
    const bool is_dense = (text.size() + operands.size()) % 3 == 0 && operands.size() < 8;
    operands.push_back(random(shape, 1, {.format = is_dense ? "dense" : "coo"}));
  }
  check_tensor(einsum(text, operands));
}

void fuzz_text(const std::string& text, std::string_view extension) {
  const std::string path = cat("/dev/shm/fibril-fuzz-", getpid(), extension);
  std::ofstream(path, std::ios::binary) << text;
  const std::size_t choice = text.size();
  ReadOptions options{.pattern = choice % 7 == 0};
  if (choice % 3 == 0) options.dtype = static_cast<Dtype>(choice / 3 % 15);
  if (choice % 5 == 0) options.index_base = 0;
  if (choice % 13 < 2) options.header = choice % 13 == 0;
  tuning.text_chunk = choice % 2 == 0 ? 1 << 12 : 13;
  io::Part part{.bytes = {std::ssize(text) / 2, std::ssize(text)}};
  const std::shared_ptr<void> removal(nullptr, [&](void*) { unlink(path.c_str()); });
  check_tensor(io::read_part(path, options, choice % 11 == 0 ? &part : nullptr));
}

void fuzz_table(const std::string& text) {
  std::vector<char> settled(text.begin(), text.end());
  if (io::settle_quotes(settled, ',') < 0) require(io::settle_quotes(settled, ',') < 0);
  fuzz_text(text, ".csv");
}

/// Puts the checksums right, so that changed bytes reach the checks behind them.
std::string sealed(std::string file) {
  const auto number = [&](std::size_t at, auto value) -> std::size_t {
    if (at + sizeof value <= file.size()) std::memcpy(&value, &file[at], sizeof value);
    return value;
  };
  const auto seal = [&](std::size_t at, std::size_t begin, std::size_t bytes) {
    if (at + 4 > file.size() || begin > file.size() || bytes > file.size() - begin) return;
    const auto crc =
        static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<Bytef*>(&file[begin]), bytes));
    std::memcpy(&file[at], &crc, 4);
  };
  const std::size_t header = number(12, 0U);
  std::size_t record = 48 + (8 * number(16, 0U));
  for (std::size_t k = 0, at = header; k < number(20, 0U) && record < file.size();
       ++k, record += 16) {
    const std::size_t bytes =
        number(record + 8, 0U) * itemsize(static_cast<Dtype>(number(record, 0U) % 15));
    seal(record + 4, at, bytes);
    at += (bytes + 63) / 64 * 64;
  }
  if (header >= 4) seal(header - 4, 0, header - 4);
  return file;
}

/// The file comes in pieces, as it does from a pickle.
void fuzz_fib(const std::string& input) {
  const std::string file = sealed(input);
  const std::string_view bytes = file;
  const std::size_t cut = std::hash<std::string>()(file) % (file.size() + 1);
  const std::array pieces{bytes.substr(0, cut), std::string_view(""), bytes.substr(cut)};
  check_tensor(io::from_fib_pieces(pieces, "input"));
}

/// A slice of a mapped file is an error or canonical, and that of the whole if the whole is sound.
void fuzz_mapped(const std::string& file) {
  const std::string path = cat("/dev/shm/fibril-fuzz-", getpid(), ".fib");
  std::ofstream(path, std::ios::binary) << sealed(file);
  const std::shared_ptr<void> removal(nullptr, [&](void*) { unlink(path.c_str()); });
  const Tensor mapped = read(path, {.mmap = true});
  std::vector<std::vector<Index>> keys;
  std::vector<Tensor> slices;
  for (int axis = 0; axis < std::min(mapped.ndim(), 3); ++axis) {
    for (const Slice slice : {Slice{0, 1}, Slice{1, 4, 2}, Slice{-1}}) {
      keys.emplace_back(axis, Slice{}).emplace_back(slice);
      check_tensor(slices.emplace_back(index(read(path, {.mmap = true}), keys.back(), {"coo"})));
    }
  }
  const Tensor whole = read(path);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    require(test::fib_bytes(index(whole, keys[i], {"coo"})) == test::fib_bytes(slices[i]));
  }
  check_tensor(mapped);
}

void fuzz_assemble(const std::string& bytes) {
  FuzzedDataProvider input(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  const Format format = input.PickValueInArray<const char*>(
      {"coo", "csf", "csr", "dcsc", "bsr(2,3)", "dense,loose_compressed", "dense,structured[2,4]",
       "compressed,dense", "dense,structured[2,3], crdWidth = 2",
       "(i, j) -> (j mod 2 : compressed, i : compressed(nonunique), j floordiv 2 : singleton)"});
  const auto extent = [&] {
    return input.PickValueInArray<std::int64_t>({0, 1, 2, 3, 5, 8, 1LL << 62});
  };
  const Layout layout({extent(), extent()}, format);
  std::vector<std::vector<std::int8_t>> held;
  const auto next = [&]() -> ArrayView {
    return held.emplace_back(input.ConsumeBytes<std::int8_t>(input.ConsumeIntegralInRange(0, 24)));
  };
  std::vector<LevelViews> levels;
  for (const Level& level : layout.levels()) {
    LevelViews& views = levels.emplace_back();
    if (has_positions(level.kind)) views.positions = next();
    if (has_coordinates(level.kind)) views.coordinates = next();
  }
  const ArrayView values = next();
  check_tensor(assemble(layout.shape(), format, levels, values));
}

void fuzz(const std::string& input) {
  static const std::map<std::string, std::function<void(const std::string&)>> targets{
      {"format", fuzz_format},
      {"einsum", fuzz_einsum},
      {"mtx", [](const std::string& text) { fuzz_text(text, ".mtx"); }},
      {"tns",
       [](const std::string& text) { fuzz_text(text, text.size() % 4 == 1 ? ".txt" : ".tns"); }},
      {"table", fuzz_table},
      {"fib", fuzz_fib},
      {"mapped", fuzz_mapped},
      {"assemble", fuzz_assemble},
  };
  const char* name = std::getenv("FUZZ_TARGET");
  const auto& target = targets.at(name == nullptr ? "" : name);
  set_num_threads(1);
  tuning.memory_limit = 1 << 22;
  // NOLINTBEGIN(bugprone-empty-catch): these are the documented errors
  try {
    target(input);
  } catch (const std::invalid_argument&) {
  } catch (const std::overflow_error&) {
  } catch (const std::bad_alloc&) {
  }
  // NOLINTEND(bugprone-empty-catch)
}

}  // namespace
}  // namespace fibril

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  fibril::fuzz({data, size});
  return 0;
}
