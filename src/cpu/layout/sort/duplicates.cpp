#include "cpu/layout/sort/duplicates.h"

#include <algorithm>
#include <cstring>

#include "core/listing.h"

namespace fibril::cpu {

DuplicateCombiner::DuplicateCombiner(const Lanes& lanes, const KeyLayout& key, const Layout& layout,
                                     Duplicates rule)
    : lanes_(lanes), key_(key), layout_(layout), rule_(rule) {}

std::int64_t DuplicateCombiner::combine(Range segment, std::uint64_t upper_half) {
  upper_half_ = upper_half;
  const std::int64_t count = segment.size();
  if (count > tuning.segment_limit) {  // Only a run of one key is left this long.
    combine_run(segment);
    return 1;
  }
  is_head_.assign(count, 0);
  is_head_[0] = 1;
  for (int w = 0; w < std::ssize(key_.words); ++w) {
    flag_changes(lanes_.word(w, segment.begin), 0, is_head_.data(), count);
  }
  // Entries before the first duplicate stay where they are.
  const auto* repeat = static_cast<const std::uint8_t*>(std::memchr(is_head_.data(), 0, count));
  if (repeat == nullptr) return count;
  const std::int64_t first = repeat - is_head_.data() - 1;

  const std::int64_t start = segment.begin + first;
  heads_.resize(std::max<std::size_t>(heads_.size(), count + 1));
  const std::int64_t runs = list_flags(&is_head_[first], heads_.data(), count - first);
  heads_[runs] = count - first;
  for (std::int64_t r = 0; r < runs; ++r) {
    if (heads_[r + 1] - heads_[r] > 1) combine_run({start + heads_[r], start + heads_[r + 1]});
  }
  for (const Buffer& lane : lanes_.all()) {
    gather(lane.at(start), heads_.data(), lane.at(start), lane.width(), runs);
  }
  return first + runs;
}

/// Leaves the result in the run's first value.
void DuplicateCombiner::combine_run(Range run) const {
  visit_dtype(lanes_.values().dtype(), [&]<class T>() {
    T* values = lanes_.values().data<T>() + run.begin;
    if (!combine_duplicates(values, run.size(), rule_, values[0])) {
      refuse_duplicates(rule_, run.size(), cell_at(run.begin), dtype_of<T>);
    }
  });
}

std::vector<std::int64_t> DuplicateCombiner::cell_at(std::int64_t entry) const {
  std::vector<std::int64_t> by_level(key_.fields.size());
  for (std::size_t level = 0; level < by_level.size(); ++level) {
    unpack(lanes_, {entry, entry + 1}, upper_half_, key_.fields[level], &by_level[level], 8);
  }
  return layout_.cell_at(by_level);
}

}  // namespace fibril::cpu
