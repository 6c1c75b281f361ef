#include "cpu/segment_sorter.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>

#include "cpu/vectorized.h"

namespace fibril::cpu {
namespace {

constexpr int index_bits = SegmentSorter::index_bits;
constexpr std::uint64_t index_mask = (std::uint64_t{1} << index_bits) - 1;
constexpr int item_bits = 64 - index_bits;

// Below this, clearing and summing a pass's counters costs more than comparing.
constexpr std::int64_t shortest_radix_sort = 48;

// The counters of a wider digit would crowd the items out of the first-level cache.
constexpr int widest_digit = 12;

/// The top of a field, as much of it as an item holds.
KeyField leading_bits(KeyField field) {
  const int excess = std::max(field.bits - item_bits, 0);
  return {.word = field.word, .shift = field.shift + excess, .bits = field.bits - excess};
}

/// The sorted bits that follow a field, in its own word or a later one.
std::optional<KeyField> bits_after(KeyField field, const KeyLayout& key) {
  for (int w = field.word; w < std::ssize(key.words); ++w) {
    const int low = key.words[w].lowest_sorted_bit;
    const int high = w == field.word ? field.shift : key.words[w].bits;
    if (high > low) return leading_bits({.word = w, .shift = low, .bits = high - low});
  }
  return std::nullopt;
}

void insertion_sort(std::uint64_t* items, std::int64_t count) {
  for (std::int64_t i = 1; i < count; ++i) {
    const std::uint64_t item = items[i];
    std::int64_t place = i;
    for (; place > 0 && items[place - 1] > item; --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

std::uint64_t differences(const Column& word, std::int64_t count, std::uint64_t reference) {
  return visit_column(word.width, [&]<class Word>() {
    return vectorized([keys = word.as<Word>(), count, first = static_cast<Word>(reference)] {
      Word different = 0;
      for (std::int64_t i = 0; i < count; ++i) different |= keys[i] ^ first;
      return std::uint64_t{different};
    });
  });
}

}  // namespace

std::optional<KeyField> varying_bits(const Lanes& lanes, const KeyLayout& key, Range range) {
  const Parts parts(range.size());
  for (int w = 0; w < std::ssize(key.words) && range.size() > 1; ++w) {
    if (key.words[w].sorted_bits() == 0) continue;
    std::atomic<std::uint64_t> different = 0;
    parts.run([&](int /*part*/, Range part) {
      different |= differences(lanes.word(w, range.begin + part.begin), part.size(),
                               lanes.word(w)[range.begin]);
    });
    const int low = key.words[w].lowest_sorted_bit;
    if (const std::uint64_t bits = different >> low << low; bits != 0) {
      const int shift = std::countr_zero(bits);
      return KeyField{.word = w, .shift = shift, .bits = 64 - std::countl_zero(bits) - shift};
    }
  }
  return std::nullopt;
}

SegmentSorter::SegmentSorter(const Lanes& lanes, const KeyLayout& key, std::int64_t capacity)
    : lanes_(lanes),
      key_(key),
      items_(Dtype::uint64, capacity),
      spare_(Dtype::uint64, capacity),
      lane_copy_(Dtype::complex128, capacity) {}

void SegmentSorter::sort(Range segment) {
  const std::optional<KeyField> varying = varying_bits(lanes_, key_, segment);
  if (!varying) return;
  const KeyField field = leading_bits(*varying);
  const std::int64_t count = segment.size();
  Item* items = items_.data<Item>();
  const Column word = lanes_.word(field.word, segment.begin);
  visit_column(word.width, [&]<class Word>() {
    vectorized([=, keys = word.as<Word>(), mask = field.mask()] {
      for (std::int64_t i = 0; i < count; ++i) {
        items[i] = (((keys[i] >> field.shift) & mask) << index_bits) | static_cast<Item>(i);
      }
    });
  });
  Item* sorted = sort_items(items, spare_.data<Item>(), count, field.bits);
  Item* spare = sorted == items ? spare_.data<Item>() : items;
  sort_ties(std::span(sorted, count), std::span(spare, count), field, segment);
  permute(sorted, segment);
}

/// Least significant digit first. Returns whichever of the two arrays holds the result.
SegmentSorter::Item* SegmentSorter::sort_items(Item* items, Item* spare, std::int64_t count,
                                               int bits) {
  if (count < shortest_radix_sort) {
    insertion_sort(items, count);
    return items;
  }
  const int affordable = std::min<int>(std::bit_width<std::uint64_t>(count), widest_digit);
  const auto passes = ceil_div(bits, affordable);
  const auto digit_bits = static_cast<int>(ceil_div(bits, passes));
  for (int shift = index_bits; shift < index_bits + bits; shift += digit_bits) {
    counters_.assign(std::size_t{1} << digit_bits, 0);
    vectorized([=, next = counters_.data(), mask = counters_.size() - 1] {
      for (std::int64_t i = 0; i < count; ++i) ++next[(items[i] >> shift) & mask];
      std::exclusive_scan(next, next + mask + 1, next, std::uint32_t{0});
      for (std::int64_t i = 0; i < count; ++i) spare[next[(items[i] >> shift) & mask]++] = items[i];
    });
    std::swap(items, spare);
  }
  return items;
}

/// For keys longer than an item: sorts each run of items that tie on the bits sorted so far.
void SegmentSorter::sort_ties(std::span<Item> items, std::span<Item> spare, KeyField sorted,
                              Range segment) {
  const std::optional<KeyField> field = bits_after(sorted, key_);
  if (!field) return;
  const Column word = lanes_.word(field->word, segment.begin);
  for (std::size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    while (++end < items.size() && (items[end] ^ items[begin]) <= index_mask) {
    }
    const std::span run = items.subspan(begin, end - begin);
    if (run.size() == 1) continue;
    for (Item& item : run) {
      const Item index = item & index_mask;
      const Item bits = (word[static_cast<std::int64_t>(index)] >> field->shift) & field->mask();
      item = (bits << index_bits) | index;
    }
    const Item* result = sort_items(run.data(), spare.data(), std::ssize(run), field->bits);
    if (result != run.data()) std::copy_n(result, run.size(), run.begin());
    sort_ties(run, spare, *field, segment);
  }
}

void SegmentSorter::permute(const Item* order, Range segment) {
  for (const Buffer& lane : lanes_.all()) {
    // Copying first turns the lane's cache misses into one sequential read.
    std::memcpy(lane_copy_.at(0), lane.at(segment.begin), segment.size() * lane.width());
    visit_width(lane.width(), [from = lane_copy_.at(0), to = lane.at(segment.begin), order,
                               count = segment.size()](auto size) {
      for (std::int64_t i = 0; i < count; ++i) {
        std::memcpy(to + (i * size), from + ((order[i] & index_mask) * size), size);
      }
    });
  }
}

}  // namespace fibril::cpu
