// The second half of a merge: fetching coordinates and values along the path.
#include "cpu/merge.h"

#include <cstring>

namespace fibril::cpu {
namespace {

/// to[i] = *source(moves[i]).
template <class Source>
void follow(std::span<const MergeMove> moves, Source source, void* to, int width) {
  visit_width(width, [=, out = static_cast<std::byte*>(to)](auto size) {
    for (std::size_t i = 0; i < moves.size(); ++i) {
      std::memcpy(out + (i * size), source(moves[i], size), size);
    }
  });
}

/// Without a branch, which `condition ? a : b` would be and which could not be predicted.
const void* either(bool condition, std::uintptr_t a, std::uintptr_t b) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const void*>(b ^ ((a ^ b) & -std::uintptr_t{condition}));
}

std::uintptr_t as_number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

/// The right's element where it has one, and else the left's.
void follow_both(std::span<const MergeMove> moves, const void* left, const void* right, void* to,
                 int width) {
  const auto source = [left = as_number(left), right = as_number(right)](MergeMove move,
                                                                         auto size) {
    return either(move.right == MergeMove::none, left + (move.left * size),
                  right + (move.right * size));
  };
  follow(moves, source, to, width);
}

/// One side's value where it has one, and else its fill.
template <std::uint16_t MergeMove::* Side>
void follow_side(std::span<const MergeMove> moves, const void* values, const Scalar& fill,
                 void* to) {
  const auto source = [values = as_number(values), fill = as_number(fill.data())](MergeMove move,
                                                                                  auto size) {
    return either(move.*Side == MergeMove::none, fill, values + (move.*Side * size));
  };
  follow(moves, source, to, itemsize(fill.dtype()));
}

}  // namespace

class MergedEntries::MergeReader final : public Reader {
 public:
  explicit MergeReader(const MergedEntries& merged)
      : merged_(merged),
        left_(merged.left_.entries),
        right_(merged.right_.entries),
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
    for_each_stretch(range, [&](const MergeStretch& stretch, auto moves, std::int64_t at) {
      if (stretch.left.size() > 0) left_.read(stretch.left);
      if (stretch.right.size() > 0) right_.read(stretch.right);
      for (int c = 0; c < std::ssize(columns); ++c) {
        if (columns[c].room == nullptr) continue;
        const int width = columns[c].width;
        follow_both(moves, left_[c].data, right_[c].data, place(columns[c].room, at, width), width);
      }
    });
  }

  const void* values(Range range, void* room) override {
    const int width = itemsize(merged_.dtype());
    for_each_stretch(range, [&](const MergeStretch& stretch, auto moves, std::int64_t at) {
      const void* left = stretch.left.size() > 0 ? left_.values(stretch.left) : nullptr;
      const void* right = stretch.right.size() > 0 ? right_.values(stretch.right) : nullptr;
      if (!merged_.loop_) return follow_both(moves, left, right, place(room, at, width), width);
      follow_side<&MergeMove::left>(moves, left, merged_.left_.fill, aligned_.column(0));
      follow_side<&MergeMove::right>(moves, right, merged_.right_.fill, aligned_.column(1));
      merged_.loop_(aligned_.column(0), aligned_.column(1), place(room, at, width),
                    std::ssize(moves));
    });
    return room;
  }

 private:
  static void* place(void* room, std::int64_t index, int width) {
    return static_cast<std::byte*>(room) + (index * width);
  }

  /// Calls `work(stretch, its moves within the range, offset within the range)`.
  template <class Work>
  void for_each_stretch(Range range, Work work) const {
    const MergePath& path = merged_.path_;
    for_each_piece(path.starts, range, [&](std::size_t index, Range piece, std::int64_t at) {
      const MergeStretch& stretch = path.stretches[index];
      const auto* moves = path.moves.data<const MergeMove>() + stretch.moves.begin;
      work(stretch, std::span(moves + piece.begin, piece.size()), at);
    });
  }

  const MergedEntries& merged_;
  Tile left_;
  Tile right_;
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
