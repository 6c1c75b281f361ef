#include "io/vocabulary.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/buffer.h"
#include "core/errors.h"
#include "cpu/simd/values.h"

namespace fibril::io {

Array Vocabulary::add(ArrayView offsets, ArrayView bytes) {
  const Array copy = cpu::cast_array(offsets, Dtype::int64);
  const auto starts = copy.as<std::int64_t>();
  if (bytes.dtype() != Dtype::uint8 || bytes.stride() != 1 || starts.empty() || starts[0] < 0 ||
      starts.back() > bytes.size() || !std::ranges::is_sorted(starts)) {
    throw InvalidArgument("the offsets of some labels do not divide their bytes");
  }
  const auto word = [&, text = static_cast<const char*>(bytes.data())](std::int64_t i) {
    return std::string_view(text + starts[i], text + starts[i + 1]);
  };
  const Buffer codes(Dtype::int32, std::ssize(starts) - 1);
  std::array<std::uint32_t, 64> hashes{};  // The hashes of the words that are being prefetched.
  const auto likely_offset = [&](std::int64_t i) {
    return &offsets_[std::max(slot_at(hashes[i]).code, 0)];
  };
  for (std::int64_t first = 0; first < codes.size(); first += std::ssize(hashes)) {
    const std::int64_t count = std::min<std::int64_t>(std::ssize(hashes), codes.size() - first);
    for (std::int64_t i = 0; i < count; ++i) {
      hashes[i] = static_cast<std::uint32_t>(std::hash<std::string_view>()(word(first + i)));
      __builtin_prefetch(&slot_at(hashes[i]));
    }
    for (std::int64_t i = 0; i < count; ++i) __builtin_prefetch(likely_offset(i));
    for (std::int64_t i = 0; i < count; ++i) __builtin_prefetch(&bytes_[*likely_offset(i)]);
    for (std::int64_t i = 0; i < count; ++i) {
      codes.data<std::int32_t>()[first + i] = code_of(word(first + i), hashes[i]);
    }
  }
  return codes.array();
}

std::int32_t Vocabulary::code_of(std::string_view word, std::uint32_t hash) {
  std::size_t place = hash;
  for (Slot slot; (slot = slot_at(place)).code >= 0; ++place) {
    if (slot.hash != hash) continue;
    const std::string_view known(&bytes_[offsets_[slot.code]], &bytes_[offsets_[slot.code + 1]]);
    if (known == word) return slot.code;
  }
  if (!std::in_range<std::int32_t>(offsets_.size())) {
    throw Overflow("a column must have fewer than 2^31 distinct labels");
  }
  const auto code = static_cast<std::int32_t>(offsets_.size() - 1);
  slot_at(place) = {hash, code};
  offsets_.push_back(std::ssize(bytes_.append(word)));
  if (offsets_.size() > slots_.size() / 3) grow();
  return code;
}

void Vocabulary::grow() {
  require_room(2 * std::ssize(slots_), sizeof(Slot), "the table of distinct labels");
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.code < 0) continue;
    std::size_t place = slot.hash;
    while (slot_at(place).code >= 0) ++place;
    slot_at(place) = slot;
  }
}

}  // namespace fibril::io
