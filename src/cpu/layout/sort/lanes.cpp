#include "cpu/layout/sort/lanes.h"

#include <cstring>
#include <numeric>

#include "core/layout.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

template <class Words, class Width>
std::vector<int> widths_of(const Words& words, Width width) {
  std::vector<int> widths(words.size());
  std::ranges::transform(words, widths.begin(), width);
  return widths;
}

class LaneReader final : public Reader {
 public:
  LaneReader(const Lanes& lanes, std::int64_t first) : lanes_(lanes), first_(first) {}

  void read(Range range, std::span<Column> words) override {
    for (std::size_t w = 0; w < words.size(); ++w) {
      words[w].data = lanes_.words()[w].at(first_ + range.begin);
    }
  }

  const void* values(Range range, void* /*room*/) override {
    return lanes_.values().at(first_ + range.begin);
  }

 private:
  const Lanes& lanes_;
  std::int64_t first_;
};

void pack(const Column& from, int shift, const Column& word, std::int64_t count) {
  visit_column(from.width, [&]<class From>() {
    visit_column(word.width, [&]<class Word>() {
      vectorized([in = from.as<From>(), out = static_cast<Word*>(word.room), shift, count] {
        for (std::int64_t i = 0; i < count; ++i) out[i] |= static_cast<Word>(in[i]) << shift;
      });
    });
  });
}

class PackReader final : public Reader {
 public:
  PackReader(const Entries& source, const KeyLayout& key, int lowest_bit)
      : source_(source), key_(key), lowest_bit_(lowest_bit) {}

  void read(Range range, std::span<Column> words) override {
    const auto is_wanted = [&](const KeyField& field) {
      return words[field.word].room != nullptr && field.shift + field.bits > lowest_bit_;
    };
    for (int level = 0; const KeyField& field : key_.fields) {
      if (is_wanted(field)) source_.want(level);
      ++level;
    }
    source_.read(range);
    for (Column& word : words) {
      word.data = word.room;
      if (word.room != nullptr) std::memset(word.room, 0, range.size() * word.width);
    }
    for (int level = 0; const KeyField& field : key_.fields) {
      if (is_wanted(field)) pack(source_[level], field.shift, words[field.word], range.size());
      ++level;
    }
  }

  const void* values(Range range, void* /*room*/) override { return source_.values(range); }

 private:
  Tile source_;
  const KeyLayout& key_;
  int lowest_bit_;
};

}  // namespace

Lanes::Lanes(const KeyLayout& key, Dtype dtype, std::int64_t size, bool halved) {
  std::vector<int> widths = widths_of(key.words, &KeyWord::width);
  if (halved) widths[0] = 4;
  require_memory(Natural(size) * std::reduce(widths.begin(), widths.end(), itemsize(dtype)),
                 "sorting the entries");
  lanes_.reserve(widths.size() + 1);
  for (const int width : widths) lanes_.emplace_back(index_dtype_of_width(width), size);
  lanes_.emplace_back(dtype, size);
}

Lanes::Lanes(const Lanes& model, std::int64_t size) {
  for (const Buffer& lane : model.all()) lanes_.emplace_back(lane.dtype(), size);
}

LaneEntries::LaneEntries(const Lanes& lanes, Range range)
    : Entries(range.size(), lanes.values().dtype(), widths_of(lanes.words(), &Buffer::width)),
      lanes_(lanes),
      first_(range.begin) {}

std::unique_ptr<Reader> LaneEntries::reader() const {
  return std::make_unique<LaneReader>(lanes_, first_);
}

PackedEntries::PackedEntries(const Entries& source, const KeyLayout& key, int lowest_bit)
    : Entries(source.size(), source.dtype(), widths_of(key.words, &KeyWord::width)),
      source_(source),
      key_(key),
      lowest_bit_(lowest_bit) {}

std::unique_ptr<Reader> PackedEntries::reader() const {
  return std::make_unique<PackReader>(source_, key_, lowest_bit_);
}

void unpack(const Lanes& lanes, Range range, std::uint64_t upper_half, const KeyField& field,
            void* to, int width) {
  const Column word = lanes.word(field.word, range.begin);
  const std::uint64_t known = field.word == 0 ? (upper_half >> field.shift) & field.mask() : 0;
  if (field.shift >= 8 * word.width) return fill(&known, to, width, range.size());
  visit_column(word.width, [&]<class Word>() {
    visit_column(width, [&]<class To>() {
      vectorized([in = word.as<Word>(), out = static_cast<To*>(to), shift = field.shift,
                  mask = static_cast<To>(field.mask()), high = static_cast<To>(known),
                  count = range.size()] {
        for (std::int64_t i = 0; i < count; ++i) {
          out[i] = high | (static_cast<To>(in[i] >> shift) & mask);
        }
      });
    });
  });
}

}  // namespace fibril::cpu
