// The first half of a merge: comparing packed keys.
#include <ranges>

#include "cpu/lanes.h"
#include "cpu/merge.h"

namespace fibril::cpu {
namespace {

/// Which sides have the next cell.
struct Takes {
  bool left;
  bool right;
};

/// Merges until either side runs out, and moves the ends of the stretch to where it stopped. No
/// branch depends on the keys, since none could be predicted.
template <class Compare>
void merge_keys(Compare compare, bool keeps_left, bool keeps_right, MergeStretch& stretch,
                MergeMove* moves) {
  const auto left_count = static_cast<std::size_t>(stretch.left.size());
  const auto right_count = static_cast<std::size_t>(stretch.right.size());
  const unsigned kept = 0b1000U | (keeps_left ? 0b10U : 0) | (keeps_right ? 0b100U : 0);
  std::size_t i = 0;
  std::size_t j = 0;
  std::int64_t count = stretch.moves.begin;
  while (i < left_count && j < right_count) {
    const Takes takes = compare(i, j);
    const std::size_t left = takes.left;
    const std::size_t right = takes.right;
    moves[count] = {static_cast<std::uint16_t>(i | (left - 1)),
                    static_cast<std::uint16_t>(j | (right - 1))};
    count += (kept >> (left + (2 * right))) & 1;
    i += left;
    j += right;
  }
  stretch.left.end = stretch.left.begin + static_cast<std::int64_t>(i);
  stretch.right.end = stretch.right.begin + static_cast<std::int64_t>(j);
  stretch.moves.end = count;
}

class PathFinder {
 public:
  PathFinder(const MergeSide& left, const MergeSide& right, const KeyLayout& key)
      : left_keys_(left.entries, key),
        right_keys_(right.entries, key),
        left_(left_keys_),
        right_(right_keys_),
        keeps_left_(left.keeps_own),
        keeps_right_(right.keeps_own) {
    left_.want_first(left_keys_.column_count());
    right_.want_first(right_keys_.column_count());
  }

  /// Where each side stands after about that many entries of both. Equal keys are not parted.
  std::pair<std::int64_t, std::int64_t> cut_after(std::int64_t entries) {
    const std::int64_t least = std::max<std::int64_t>(entries - right_keys_.size(), 0);
    const auto choices = std::views::iota(least, std::min(entries, left_keys_.size()));
    const auto is_before_cut = [&](std::int64_t i) { return compare_at(i, entries - i - 1).left; };
    const auto i = least + (std::ranges::partition_point(choices, is_before_cut) - choices.begin());
    const std::int64_t j = entries - i;
    const bool parts_a_pair = i > 0 && j < right_keys_.size() && compare_at(i - 1, j).right;
    return {i, parts_a_pair ? j + 1 : j};
  }

  std::vector<MergeStretch> merge(Range left, Range right, MergeMove* moves) {
    const auto next_tile = [](Range rest) {
      const std::int64_t longest = std::min<std::int64_t>(tuning.tile, MergeMove::none / 2);
      return Range{rest.begin, std::min(rest.end, rest.begin + longest)};
    };
    std::vector<MergeStretch> stretches;
    std::int64_t count = left.begin + right.begin;
    while (left.size() > 0 || right.size() > 0) {
      MergeStretch stretch{next_tile(left), next_tile(right), {count, count}};
      if (left.size() > 0 && right.size() > 0) {
        merge_tiles(stretch, moves);
      } else if (left.size() > 0 ? keeps_left_ : keeps_right_) {
        take_rest(stretch, moves);
      }
      if (stretch.moves.size() > 0) stretches.push_back(stretch);
      left.begin = stretch.left.end;
      right.begin = stretch.right.end;
      count = stretch.moves.end;
    }
    return stretches;
  }

 private:
  Takes compare_words(std::int64_t i, std::int64_t j) const {
    bool less = false;
    bool equal = true;
    for (int word = 0; word < left_keys_.column_count(); ++word) {
      less |= equal & (left_[word][i] < right_[word][j]);
      equal &= left_[word][i] == right_[word][j];
    }
    return {less || equal, !less};
  }

  Takes compare_at(std::int64_t i, std::int64_t j) {
    left_.read({i, i + 1});
    right_.read({j, j + 1});
    return compare_words(0, 0);
  }

  void merge_tiles(MergeStretch& stretch, MergeMove* moves) {
    left_.read(stretch.left);
    right_.read(stretch.right);
    const auto merge_by = [&](auto compare) {
      merge_keys(compare, keeps_left_, keeps_right_, stretch, moves);
    };
    if (left_keys_.column_count() > 1) {
      return merge_by([&](auto i, auto j) { return compare_words(i, j); });
    }
    visit_column(left_[0].width, [&]<class Word>() {
      merge_by([a = left_[0].as<Word>(), b = right_[0].as<Word>()](auto i, auto j) {
        return Takes{a[i] <= b[j], b[j] <= a[i]};
      });
    });
  }

  /// For a stretch with entries on one side only.
  static void take_rest(MergeStretch& stretch, MergeMove* moves) {
    for (std::uint16_t i = 0; i < static_cast<std::uint16_t>(stretch.left.size()); ++i) {
      moves[stretch.moves.end++] = {i, MergeMove::none};
    }
    for (std::uint16_t j = 0; j < static_cast<std::uint16_t>(stretch.right.size()); ++j) {
      moves[stretch.moves.end++] = {MergeMove::none, j};
    }
  }

  PackedEntries left_keys_;
  PackedEntries right_keys_;
  Tile left_;
  Tile right_;
  bool keeps_left_;
  bool keeps_right_;
};

}  // namespace

MergePath find_merge_path(const MergeSide& left, const MergeSide& right,
                          std::span<const std::int64_t> level_sizes) {
  const KeyLayout key = plan_keys(level_sizes, static_cast<int>(level_sizes.size()));
  const std::int64_t total = left.entries.size() + right.entries.size();
  MergePath path{.moves = Buffer(Dtype::uint32, total), .starts = {0}};
  const Parts parts(total);
  std::vector<std::vector<MergeStretch>> by_part(parts.size());
  parts.run([&](int part, Range range) {
    PathFinder finder(left, right, key);
    const auto [left_begin, right_begin] = finder.cut_after(range.begin);
    const auto [left_end, right_end] = finder.cut_after(range.end);
    by_part[part] = finder.merge({left_begin, left_end}, {right_begin, right_end},
                                 path.moves.data<MergeMove>());
  });
  for (const MergeStretch& stretch : by_part | std::views::join) {
    path.stretches.push_back(stretch);
    path.starts.push_back(path.starts.back() + stretch.moves.size());
  }
  return path;
}

}  // namespace fibril::cpu
