// The first half of a merge: comparing packed keys.
#include <cstring>
#include <ranges>

#include "cpu/kernels/stream_merge.h"
#include "cpu/layout/sort/lanes.h"

namespace fibril::cpu {
namespace {

/// Which side's key is the lower, each as a mask of all ones or none.
struct KeyOrder {
  std::size_t left_first;
  std::size_t right_first;
};

constexpr std::size_t mask_if(bool condition) { return -static_cast<std::size_t>(condition); }

/// Calls `visit(flag)` with the flag as a compile-time constant.
template <class Visit>
void visit_flag(bool flag, Visit visit) {
  flag ? visit(std::true_type{}) : visit(std::false_type{});
}

/// Merges two tiles. No branch depends on the keys, since none could be predicted.
template <bool KeepsLeft, bool KeepsRight, class Compare>
class TileMerge {
 public:
  explicit TileMerge(Compare compare) : compare_(compare) {}

  /// Stops when either side runs out, and moves the ends of the stretch there. Each step waits for
  /// the one before it, so the two halves of the tiles take turns. Inlined, it runs out of
  /// registers.
  [[gnu::noinline]] void run(MergeStretch& stretch, MergeMove* moves) const {
    const Place end{static_cast<std::size_t>(stretch.left.size()),
                    static_cast<std::size_t>(stretch.right.size()), nullptr};
    Place lower{0, 0, moves + stretch.moves.begin};
    const Place middle = middle_of(lower, end);
    Place upper = middle;
    const auto lower_steps = [&] { return (middle.passed() - lower.passed() + 1) / 2; };
    const auto upper_steps = [&] {
      return std::min(end.left - upper.left, end.right - upper.right);
    };
    while (std::size_t steps = std::min(lower_steps(), upper_steps())) {
      for (; steps > 0; --steps) {
        step(lower);
        step(upper);
      }
    }
    while (lower_steps() > 0) step(lower);
    while (upper_steps() > 0) step(upper);

    std::memmove(lower.move, middle.move, (upper.move - middle.move) * sizeof(MergeMove));
    stretch.moves.end = (lower.move - moves) + (upper.move - middle.move);
    stretch.left.end = stretch.left.begin + static_cast<std::int64_t>(upper.left);
    stretch.right.end = stretch.right.begin + static_cast<std::int64_t>(upper.right);
  }

 private:
  struct Place {
    std::size_t left;
    std::size_t right;
    MergeMove* move;

    std::size_t passed() const { return left + right; }
  };

  /// Every key before it is below both keys at it. It is the start if there is no such place.
  Place middle_of(Place start, Place end) const {
    const std::size_t left = end.left / 2;
    const auto rights = std::views::iota(std::size_t{0}, end.right);
    const auto right = std::ranges::partition_point(
        rights, [&](std::size_t j) { return compare_(left, j).right_first != 0; });
    return right == rights.end() ? start : Place{left, *right, start.move + left + *right};
  }

  void step(Place& at) const {
    const KeyOrder order = compare_(at.left, at.right);
    at.move->left = static_cast<std::uint16_t>(at.left | (KeepsRight ? order.right_first : 0));
    at.move->right = static_cast<std::uint16_t>(at.right | (KeepsLeft ? order.left_first : 0));
    at.move += 1 + (KeepsLeft ? 0 : order.left_first) + (KeepsRight ? 0 : order.right_first);
    at.left += 1 + order.right_first;
    at.right += 1 + order.left_first;
  }

  Compare compare_;
};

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
    const auto is_before_cut = [&](std::int64_t i) {
      return compare_at(i, entries - i - 1).right_first == 0;
    };
    const auto i = least + (std::ranges::partition_point(choices, is_before_cut) - choices.begin());
    const std::int64_t j = entries - i;
    const bool parts_a_pair =
        i > 0 && j < right_keys_.size() && compare_at(i - 1, j).left_first == 0;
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
  KeyOrder compare_words(std::int64_t i, std::int64_t j) const {
    bool less = false;
    bool equal = true;
    for (int word = 0; word < left_keys_.column_count(); ++word) {
      less |= equal & (left_[word][i] < right_[word][j]);
      equal &= left_[word][i] == right_[word][j];
    }
    return {mask_if(less), mask_if(!less && !equal)};
  }

  KeyOrder compare_at(std::int64_t i, std::int64_t j) {
    left_.read({i, i + 1});
    right_.read({j, j + 1});
    return compare_words(0, 0);
  }

  void merge_tiles(MergeStretch& stretch, MergeMove* moves) {
    left_.read(stretch.left);
    right_.read(stretch.right);
    const auto merge_by = [&](auto compare) {
      visit_flag(keeps_left_, [&](auto keeps_left) {
        visit_flag(keeps_right_, [&](auto keeps_right) {
          TileMerge<keeps_left, keeps_right, decltype(compare)>(compare).run(stretch, moves);
        });
      });
    };
    if (left_keys_.column_count() > 1) {
      return merge_by([&](auto i, auto j) { return compare_words(i, j); });
    }
    visit_column(left_[0].width, [&]<class Word>() {
      merge_by([a = left_[0].as<Word>(), b = right_[0].as<Word>()](auto i, auto j) {
        return KeyOrder{mask_if(a[i] < b[j]), mask_if(b[j] < a[i])};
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
