// Entries while they are being sorted.
#pragma once

#include <span>
#include <vector>

#include "cpu/layout/entries/entries.h"
#include "plan/keys.h"

namespace fibril::cpu {

/// One array for each word of the key, and one for the values. Sorting moves all of them alike.
class Lanes {
 public:
  /// If `halved`, only the lower 32 bits of each key's first word are stored. The upper bits are
  /// then in `Segment::upper_half`.
  Lanes(const KeyLayout& key, Dtype dtype, std::int64_t size, bool halved);

  /// New lanes of the same widths.
  Lanes(const Lanes& model, std::int64_t size);

  std::int64_t size() const { return values().size(); }
  std::span<const Buffer> all() const { return lanes_; }
  std::span<const Buffer> words() const { return all().first(lanes_.size() - 1); }
  const Buffer& values() const { return lanes_.back(); }

  /// One word of the keys from entry `first` on.
  Column word(int index, std::int64_t first = 0) const {
    return {.width = lanes_[index].width(), .data = lanes_[index].at(first)};
  }

 private:
  std::vector<Buffer> lanes_;
};

/// A range of lanes, with a column for each word of the key.
class LaneEntries final : public Entries {
 public:
  LaneEntries(const Lanes& lanes, Range range);
  std::unique_ptr<Reader> reader() const override;

 private:
  const Lanes& lanes_;
  std::int64_t first_;
};

/// The source's entries, with a column for each word of their packed keys.
class PackedEntries final : public Entries {
 public:
  /// Fields that lie wholly below `lowest_bit` of their word are not read, and pack as zero.
  PackedEntries(const Entries& source, const KeyLayout& key, int lowest_bit = 0);
  std::unique_ptr<Reader> reader() const override;

 private:
  const Entries& source_;
  const KeyLayout& key_;
  int lowest_bit_;
};

/// Writes one field of a range of keys as coordinates of `width` bytes. `upper_half` holds the
/// upper bits of the first word, which halved lanes do not store.
void unpack(const Lanes& lanes, Range range, std::uint64_t upper_half, const KeyField& field,
            void* to, int width);

}  // namespace fibril::cpu
