// The columns that one row of a sparse product reaches.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/buffer.h"
#include "core/parallel.h"

namespace fibril::cpu {

/// A tree of bits, 64 to a node. It lists its members in order without sorting them, in time that
/// follows their number, and takes a quarter of a byte for each column: it stays in cache where a
/// dense row of sums would not.
class ColumnSet {
 public:
  explicit ColumnSet(std::int64_t columns) : ranks_(Dtype::int64, ceil_div(columns, 64)) {
    do {
      columns = ceil_div(columns, 64);
      levels_.push_back(Buffer::zeroed(Dtype::uint64, columns));
    } while (columns > 1);
    leaves_ = levels_[0].data<std::uint64_t>();
  }

  /// Adds a column for counting only, without updating the tree, and returns whether the column is
  /// new. The caller must `wipe` every marked column afterwards.
  bool mark(std::uint64_t column) const {
    const std::uint64_t before = leaves_[column / 64];
    leaves_[column / 64] = before | bit_of(column);
    return (before & bit_of(column)) == 0;
  }
  void wipe(std::uint64_t column) const { leaves_[column / 64] = 0; }

  void insert(std::uint64_t column) const {
    for (const Buffer& level : levels_) {
      level.data<std::uint64_t>()[column / 64] |= bit_of(column);
      column /= 64;
    }
  }

  /// Writes the set's `count` members in ascending order. `rank` is then valid until the members
  /// are wiped, and the caller must `wipe` each of them.
  template <class Index>
  void list(Index* members, std::int64_t count) {
    if (std::ssize(nodes_) < count) {
      nodes_.resize(count);
      children_.resize(count);
    }
    nodes_[0] = 0;
    std::int64_t node_count = 1;
    for (std::size_t depth = levels_.size() - 1; depth > 0; --depth) {
      auto* words = levels_[depth].data<std::uint64_t>();
      std::uint64_t* end = children_.data();
      for (const std::uint64_t node : std::span(nodes_.data(), node_count)) {
        end = list_bits(std::exchange(words[node], 0), node, end);
      }
      node_count = end - children_.data();
      std::swap(nodes_, children_);
    }
    for (Index* end = members; const std::uint64_t node : std::span(nodes_.data(), node_count)) {
      ranks_.data<std::int64_t>()[node] = end - members;
      end = list_bits(leaves_[node], node, end);
    }
  }

  /// The number of members that are less than `column`.
  std::int64_t rank(std::uint64_t column) const {
    return ranks_.data<std::int64_t>()[column / 64] +
           std::popcount(leaves_[column / 64] & (bit_of(column) - 1));
  }

 private:
  static std::uint64_t bit_of(std::uint64_t column) { return std::uint64_t{1} << (column % 64); }

  template <class Index>
  static Index* list_bits(std::uint64_t word, std::uint64_t node, Index* to) {
    for (; word != 0; word &= word - 1) {
      *to++ = static_cast<Index>((node * 64) + std::countr_zero(word));
    }
    return to;
  }

  std::vector<Buffer> levels_;  // The leaves come first.
  std::uint64_t* leaves_;
  Buffer ranks_;  // The rank of the first member of each leaf.
  std::vector<std::uint64_t> nodes_;
  std::vector<std::uint64_t> children_;
};

}  // namespace fibril::cpu
