#include "cpu/layout/sort/segment_sorter.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>

#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

constexpr int index_bits = SegmentSorter::index_bits;
constexpr std::uint64_t index_mask = (std::uint64_t{1} << index_bits) - 1;
constexpr int item_bits = 64 - index_bits;

// For fewer items, clearing and summing a radix pass's counters costs more than an insertion sort.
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
  segment_ = segment;
  const KeyField field = leading_bits(*varying);
  const std::span items(items_.data<Item>(), segment.size());
  const Column word = lanes_.word(field.word, segment.begin);
  visit_column(word.width, [&]<class Word>() {
    vectorized([=, keys = word.as<Word>(), mask = field.mask()] {
      for (std::size_t i = 0; i < items.size(); ++i) {
        items[i] = (((keys[i] >> field.shift) & mask) << index_bits) | i;
      }
    });
  });
  sort_run(items, field);
  permute(items.data());
}

/// Sorts items that hold `field`, and agree on all the bits before it.
void SegmentSorter::sort_run(std::span<Item> run, KeyField field) {
  if (std::ssize(run) < shortest_radix_sort) {
    insertion_sort(run.data(), std::ssize(run));
    return sort_ties(run, field, 0);
  }
  // Two digits tell most entries apart, however long the keys are. The rest are ties.
  const int digit_bits = std::min<int>(std::bit_width(run.size()), widest_digit);
  const int bits = std::min(field.bits, 2 * digit_bits);
  const int high_bits = bits > digit_bits ? bits / 2 : 0;
  sort_by_digits(run, index_bits + field.bits - bits, bits - high_bits, high_bits);
  sort_ties(run, field, field.bits - bits);
}

/// One counting pass for each digit, the low one first.
void SegmentSorter::sort_by_digits(std::span<Item> run, int shift, int low_bits, int high_bits) {
  counters_.assign((std::size_t{1} << low_bits) + (std::size_t{1} << high_bits), 0);
  vectorized([=, spare = std::span(spare_.data<Item>(), run.size()), lows = counters_.data(),
              low_mask = (Item{1} << low_bits) - 1, high_mask = (Item{1} << high_bits) - 1] {
    std::uint32_t* highs = lows + low_mask + 1;
    const auto low = [=](Item item) -> auto& { return lows[(item >> shift) & low_mask]; };
    const auto high = [=, high_shift = shift + low_bits](Item item) -> auto& {
      return highs[(item >> high_shift) & high_mask];
    };
    for (const Item item : run) {
      ++low(item);
      if (high_mask != 0) ++high(item);
    }
    std::exclusive_scan(lows, highs, lows, std::uint32_t{0});
    for (const Item item : run) spare[low(item)++] = item;
    if (high_mask == 0) {
      std::ranges::copy(spare, run.begin());
      return;
    }
    std::exclusive_scan(highs, highs + high_mask + 1, highs, std::uint32_t{0});
    for (const Item item : spare) run[high(item)++] = item;
  });
}

/// Sorts each run of items that agree on `field`, ignoring the field's lowest `unsorted_bits`.
void SegmentSorter::sort_ties(std::span<Item> run, KeyField field, int unsorted_bits) {
  const std::optional<KeyField> next = unsorted_bits > 0
                                           ? KeyField{field.word, field.shift, unsorted_bits}
                                           : bits_after(field, key_);
  if (!next) return;
  const Column word = lanes_.word(next->word, segment_.begin);
  const auto tie = [limit = Item{1} << (index_bits + unsorted_bits)](Item a, Item b) {
    return (a ^ b) < limit;
  };
  for (auto end = run.begin();;) {
    const auto begin = std::adjacent_find(end, run.end(), tie);
    if (begin == run.end()) return;
    end = std::find_if_not(begin + 2, run.end(), [&](Item item) { return tie(item, *begin); });
    if (unsorted_bits == 0) {
      for (Item& item : std::span(begin, end)) {
        const Item index = item & index_mask;
        const Item bits = (word[static_cast<std::int64_t>(index)] >> next->shift) & next->mask();
        item = (bits << index_bits) | index;
      }
    }
    sort_run({begin, end}, *next);
  }
}

void SegmentSorter::permute(const Item* order) {
  for (const Buffer& lane : lanes_.all()) {
    // Copying first turns the lane's cache misses into one sequential read.
    std::memcpy(lane_copy_.at(0), lane.at(segment_.begin), segment_.size() * lane.width());
    visit_width(lane.width(), [from = lane_copy_.at(0), to = lane.at(segment_.begin), order,
                               count = segment_.size()](auto size) {
      for (std::int64_t i = 0; i < count; ++i) {
        std::memcpy(to + (i * size), from + ((order[i] & index_mask) * size), size);
      }
    });
  }
}

}  // namespace fibril::cpu
