// Counting and listing flags, and bringing counts to the host.
#include <bit>
#include <cstring>

#include "core/buffer.h"
#include "cuda/columns.cuh"

namespace fibril::cuda {
namespace {

FIBRIL_KERNEL int ones_in(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

/// Up to 32 flags as the bits of a word.
FIBRIL_KERNEL std::uint32_t word_of(const std::uint8_t* flags, std::int64_t count) {
  std::uint32_t word = 0;
  if (count < 32) {
    for (int k = 0; k < count; ++k) word |= std::uint32_t{flags[k]} << k;
    return word;
  }
  for (int k = 0; k < 32; k += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, __builtin_assume_aligned(flags + k, 8), 8);
    // The multiplication gathers the lowest bit of each byte into the product's highest byte.
    word |= static_cast<std::uint32_t>((eight * 0x0102040810204080) >> 56) << k;
  }
  return word;
}

void pack_flags(const Array& flags, const Array& words, const Array& counts) {
  const auto* in = address_as<const std::uint8_t>(flags);
  const std::int64_t size = flags.size();
  auto* out = address_as<std::uint32_t>(words);
  const Column count(counts);
  for_each_index(words.size(), [=] FIBRIL_KERNEL(std::int64_t w) {
    out[w] = word_of(in + (32 * w), size - (32 * w));
    count.set(w, ones_in(out[w]));
  });
}

}  // namespace

Findings::Findings(std::int64_t count) : numbers_(allocate(Dtype::int64, count)) {
  clear(numbers_);
}

std::int64_t* Findings::operator[](std::int64_t index) const {
  return address_as<std::int64_t>(numbers_) + index;
}

std::vector<std::int64_t> Findings::read() const {
  std::vector<std::int64_t> numbers(numbers_.size());
  if (!numbers.empty()) copy_to_host(numbers.data(), numbers_.address(), numbers_.nbytes());
  return numbers;
}

Marks::Marks(const Array& flags)
    : size_(flags.size()),
      words_(allocate(Dtype::uint32, ceil_div(size_, 32))),
      totals_(allocate(index_dtype(size_), words_.size())) {
  pack_flags(flags, words_, totals_);
  running_sum(totals_);
}

void Marks::report(std::int64_t* count) const {
  const Column totals(totals_);
  const std::int64_t last = totals_.size() - 1;
  for_each_index(size_ > 0 ? 1 : 0, [=] FIBRIL_KERNEL(std::int64_t) { *count = totals[last]; });
}

std::int64_t Marks::count() const {
  return size_ == 0 ? 0 : fetch_index(totals_, totals_.size() - 1);
}

Array Marks::list(std::int64_t count, bool ends) const {
  const Array positions = allocate(index_dtype(size_), count + (ends ? 1 : 0));
  const auto* words = address_as<const std::uint32_t>(words_);
  const Column totals(totals_);
  const Column out(positions);
  const std::int64_t size = size_;
  for_each_index(size + (ends ? 1 : 0), [=] FIBRIL_KERNEL(std::int64_t i) {
    if (i == size) return out.set(count, size);
    const std::uint32_t from_here = words[i / 32] >> (i % 32);
    if (from_here % 2 == 1) out.set(totals[i / 32] - ones_in(from_here), i);
  });
  return positions;
}

Array list_flags(const Array& flags) {
  const Marks marks(flags);
  return marks.list(marks.count());
}

Array list_unless_all(const Array& flags) {
  const Marks marks(flags);
  const std::int64_t count = marks.count();
  return count == flags.size() ? Array() : marks.list(count);
}

}  // namespace fibril::cuda
