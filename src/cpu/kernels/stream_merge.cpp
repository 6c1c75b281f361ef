// The second half of a merge: fetching coordinates and values along the path.
#include "cpu/kernels/stream_merge.h"

#include <algorithm>
#include <ranges>

#include "cpu/kernels/picker.h"

namespace fibril::cpu {
namespace {

using Moves = std::span<const MergeMove>;
using Side = std::uint16_t MergeMove::*;

/// From the first to the last entry of one side that the moves name.
template <Side Own>
Range reach_of(Moves moves) {
  const auto is_named = [](MergeMove move) { return move.*Own != MergeMove::none; };
  const auto first = std::ranges::find_if(moves, is_named);
  if (first == moves.end()) return {};
  return {(*first).*Own, (*std::ranges::find_if(std::views::reverse(moves), is_named)).*Own + 1};
}

Range within(Range stretch, Range reach) {
  return {stretch.begin + reach.begin, stretch.begin + reach.end};
}

}  // namespace

class MergedEntries::MergeReader final : public Reader {
 public:
  explicit MergeReader(const MergedEntries& merged)
      : merged_(merged),
        left_(merged.left_.entries),
        right_(merged.right_.entries),
        picker_(merged.size()),
        aligned_(2, merged.size(), 16) {}

  void read(Range range, std::span<Column> columns) override {
    bool wanted = false;
    for (int c = 0; c < std::ssize(columns); ++c) {
      columns[c].data = columns[c].room;
      if (columns[c].room == nullptr) continue;
      left_.want(c);
      right_.want(c);
      wanted = true;
    }
    if (!wanted) return;
    for_each_stretch(range, [&](const MergeStretch& stretch, Moves moves, std::int64_t at) {
      const auto [left, right] = aim_at_either(stretch, moves);
      if (left.size() > 0) left_.read(left);
      if (right.size() > 0) right_.read(right);
      for (int c = 0; c < std::ssize(columns); ++c) {
        if (columns[c].room == nullptr) continue;
        const int width = columns[c].width;
        picker_.pick(left_[c].data, left.size(), right_[c].data, right.size(),
                     place(columns[c].room, at, width), width);
      }
    });
  }

  const void* values(Range range, void* room) override {
    const int width = itemsize(merged_.dtype());
    for_each_stretch(range, [&](const MergeStretch& stretch, Moves moves, std::int64_t at) {
      void* to = place(room, at, width);
      if (merged_.loop_) {
        align<&MergeMove::left>(left_, stretch.left, moves, merged_.left_.fill, aligned_.column(0));
        align<&MergeMove::right>(right_, stretch.right, moves, merged_.right_.fill,
                                 aligned_.column(1));
        merged_.loop_(aligned_.column(0), aligned_.column(1), to, std::ssize(moves));
      } else {
        const auto [left, right] = aim_at_either(stretch, moves);
        picker_.pick(values_of(left_, left), left.size(), values_of(right_, right), right.size(),
                     to, width);
      }
    });
    return room;
  }

 private:
  static void* place(void* room, std::int64_t index, int width) {
    return static_cast<std::byte*>(room) + (index * width);
  }

  static const void* values_of(Tile& side, Range range) {
    return range.size() > 0 ? side.values(range) : nullptr;
  }

  /// At the right's entry where it has one, and else the left's. Returns the runs to pick from.
  std::pair<Range, Range> aim_at_either(const MergeStretch& stretch, Moves moves) {
    const Range left = merged_.left_.keeps_own ? reach_of<&MergeMove::left>(moves) : Range{};
    const Range right = reach_of<&MergeMove::right>(moves);
    picker_.aim(moves, [from_left = static_cast<int>(-left.begin),
                        from_right = static_cast<int>(left.size() - right.begin)](MergeMove move) {
      return move.right == MergeMove::none ? move.left + from_left : move.right + from_right;
    });
    return {within(stretch.left, left), within(stretch.right, right)};
  }

  /// One side's value where it has one, and else its fill.
  template <Side Own>
  void align(Tile& side, Range stretch, Moves moves, const Scalar& fill, void* to) {
    const Range reach = reach_of<Own>(moves);
    picker_.aim(moves, [begin = static_cast<int>(reach.begin), end = static_cast<int>(reach.end)](
                           MergeMove move) { return std::min<int>(move.*Own, end) - begin; });
    picker_.pick(values_of(side, within(stretch, reach)), reach.size(), fill.data(), 1, to,
                 itemsize(fill.dtype()));
  }

  /// Calls `work(stretch, its moves within the range, offset within the range)`.
  template <class Work>
  void for_each_stretch(Range range, Work work) const {
    const MergePath& path = merged_.path_;
    for_each_piece(path.starts, range, [&](std::size_t index, Range piece, std::int64_t at) {
      const MergeStretch& stretch = path.stretches[index];
      const auto* moves = path.moves.data<const MergeMove>() + stretch.moves.begin;
      work(stretch, Moves(moves + piece.begin, piece.size()), at);
    });
  }

  const MergedEntries& merged_;
  Tile left_;
  Tile right_;
  Picker picker_;
  Scratch aligned_;
};

MergedEntries::MergedEntries(const MergeSide& left, const MergeSide& right,
                             std::span<const std::int64_t> level_sizes, Dtype dtype,
                             BinaryLoop loop)
    : MergedEntries(left, right, dtype, std::move(loop),
                    find_merge_path(left, right, level_sizes)) {}

MergedEntries::MergedEntries(const MergeSide& left, const MergeSide& right, Dtype dtype,
                             BinaryLoop loop, MergePath path)
    : Entries(path.starts.back(), dtype, left.entries.widths()),
      left_(left),
      right_(right),
      loop_(std::move(loop)),
      path_(std::move(path)) {}

std::unique_ptr<Reader> MergedEntries::reader() const {
  return std::make_unique<MergeReader>(*this);
}

}  // namespace fibril::cpu
