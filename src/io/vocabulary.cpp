#include "io/vocabulary.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <limits>

#include "backend/cpu/simd/values.h"
#include "core/buffer.h"
#include "core/errors.h"

namespace fibril::io {
namespace {

constexpr std::int64_t words_in_flight = 32;

std::uint64_t hash_of_word(std::string_view word) { return std::hash<std::string_view>()(word); }

}  // namespace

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
  std::array<std::uint64_t, words_in_flight> hashes{};
  for (std::int64_t first = 0; first < codes.size(); first += words_in_flight) {
    const std::int64_t count = std::min(words_in_flight, codes.size() - first);
    for (std::int64_t i = 0; i < count; ++i) {
      hashes[i] = hash_of_word(word(first + i));
      __builtin_prefetch(&slots_[first_slot(hashes[i])]);
    }
    for (std::int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(&records_[slots_[first_slot(hashes[i])] >> tag_bits]);
    }
    for (std::int64_t i = 0; i < count; ++i) {
      codes.data<std::int32_t>()[first + i] = code_of(word(first + i), hashes[i]);
    }
  }
  return codes.array();
}

std::pair<Array, Array> Vocabulary::words() const {
  const Buffer offsets = Buffer::zeroed(Dtype::int64, std::int64_t{count_} + 1);
  const std::size_t length = records_.size() - 1 - (count_ * sizeof(Record));
  const Buffer bytes(Dtype::uint8, static_cast<std::int64_t>(length));
  auto* end = offsets.data<std::int64_t>();
  for (std::size_t place = 1; place < records_.size(); ++end) {
    const std::string_view word = word_at(place);
    std::ranges::copy(word, bytes.data<char>() + *end);
    end[1] = *end + std::ssize(word);
    place += sizeof(Record) + word.size();
  }
  return {offsets.array(), bytes.array()};
}

std::int32_t Vocabulary::code_of(std::string_view word, std::uint64_t hash) {
  Slot& slot = slot_for(word, hash);
  if (slot != 0) return record_at(slot >> tag_bits).code;
  if (count_ == std::numeric_limits<std::int32_t>::max() ||
      !std::in_range<std::uint32_t>(word.size())) {
    throw Overflow("a column may have fewer than 2^31 distinct labels, of under 4 GiB each");
  }
  slot = slot_of(records_.size(), hash);
  const Record record{count_++, static_cast<std::uint32_t>(word.size())};
  records_.append(reinterpret_cast<const char*>(&record), sizeof record).append(word);
  if (std::cmp_greater(count_, slots_.size() / 3)) grow();
  return record.code;
}

/// The word's slot, or else the empty one where it belongs.
Vocabulary::Slot& Vocabulary::slot_for(std::string_view word, std::uint64_t hash) {
  for (std::size_t at = first_slot(hash);; at = first_slot(at + 1)) {
    Slot& slot = slots_[at];
    const std::size_t place = slot >> tag_bits;
    if (slot == 0 || (slot == slot_of(place, hash) && word_at(place) == word)) return slot;
  }
}

void Vocabulary::grow() {
  require_room(2 * std::ssize(slots_), sizeof(Slot), "the table of distinct labels");
  slots_ = std::vector<Slot>(2 * slots_.size());
  for (std::size_t place = 1; place < records_.size();) {
    const std::string_view word = word_at(place);
    const std::uint64_t hash = hash_of_word(word);
    slot_for(word, hash) = slot_of(place, hash);
    place += sizeof(Record) + word.size();
  }
}

Vocabulary::Record Vocabulary::record_at(std::size_t place) const {
  Record record{};
  std::memcpy(&record, &records_[place], sizeof record);
  return record;
}

std::string_view Vocabulary::word_at(std::size_t place) const {
  return {&records_[place] + sizeof(Record), record_at(place).length};
}

}  // namespace fibril::io
