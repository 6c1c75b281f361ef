// What a reduction computes, apart from how its entries are grouped.
#pragma once

#include <fibril/scalar.h>

#include <cstdint>
#include <cstring>
#include <memory>

#include "core/buffer.h"
#include "core/natural.h"
#include "core/parallel.h"
#include "cpu/kernels/indices.h"
#include "functions/reduction.h"

namespace fibril::cpu {

/// Each entry's row-major position among its group's cells, capped at `position_limit`. A fold
/// reads only a few positions in each run, so they are computed when they are read.
struct Positions {
  std::span<const fibers::Indices> columns;  ///< The coordinates on the reduced axes.
  std::span<const std::int64_t> extents;
  std::int64_t first = 0;  ///< The entry that index 0 stands for.

  std::uint64_t operator[](std::int64_t i) const {
    if (columns.size() == 1) return columns[0][first + i];
    UInt128 position = 0;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      position = (position * extents[c]) + columns[c][first + i];
      position = std::min<UInt128>(position, position_limit);
    }
    return static_cast<std::uint64_t>(position);
  }

  Positions operator+(std::int64_t count) const { return {columns, extents, first + count}; }
};

/// The most bytes that a fold's state may take.
inline constexpr std::size_t largest_state = 64;

/// Loops over arrays of states. A state is the partial result for some entries of one group.
class Fold {
 public:
  virtual ~Fold() = default;

  /// Results have the widest dtype of their kind. Input values have such a dtype too, or float32.
  virtual Dtype input() const = 0;
  virtual Dtype output() const = 0;
  virtual int state_size() const = 0;

  /// Whether entries must come in order, each with its flat position among its group's cells.
  virtual bool needs_positions() const = 0;

  virtual bool reads_values() const { return true; }

  /// Whether a state is just the total of its values.
  virtual bool is_plain_sum() const { return false; }

  /// Sets states[r] to the fold of the entries in [starts[r], starts[r + 1]). `values` and
  /// `positions` point at entry starts[0].
  virtual void start_runs(void* states, const std::int32_t* starts, const void* values,
                          Positions positions, std::int64_t count) const = 0;
  /// Adds values[i] to states[groups[i]], for a fold that needs no positions.
  virtual void scatter(void* states, const std::int32_t* groups, const void* values,
                       std::int64_t count) const = 0;
  virtual void clear(void* states, std::int64_t count) const = 0;

  /// Merges later[i] into states[i]. The entries of later[i] must follow those of states[i].
  virtual void merge(void* states, const void* later, std::int64_t count) const = 0;

  /// The results, with the unstored cells taken into account.
  virtual void finish(const void* states, void* results, std::int64_t count) const = 0;

  /// The result of one state, for a group of `cells` cells. A plain sum ignores `cells`, and so
  /// does a mean that is computed as a plain sum.
  virtual void finish_group(const void* state, std::int64_t cells, void* result) const = 0;
};

std::unique_ptr<Fold> make_fold(const FoldOptions& options);

/// The result for a group that stores nothing.
Scalar result_of_nothing(const Fold& fold, Dtype dtype);

/// An array of a fold's states, which start out uninitialised.
class States {
 public:
  States(const Fold& fold, std::int64_t count)
      : fold_(fold), size_(fold.state_size()), bytes_(Dtype::uint8, count * size_) {}

  void* operator[](std::int64_t index) const { return bytes_.at(index * size_); }

  void copy_from(std::int64_t index, const void* states, std::int64_t count = 1) const {
    std::memmove((*this)[index], states, count * size_);
  }

  /// Writes the results of some states from position `at` on.
  void finish(Range states, const Buffer& results, std::int64_t at) const;

  /// Merges the states of all chunks, and returns a result for each cell. Each chunk has `cells`
  /// consecutive states. O(chunks * cells).
  Array merge_chunks(int chunks, std::int64_t cells, Dtype dtype) const;

 private:
  const Fold& fold_;
  int size_;
  Buffer bytes_;
};

}  // namespace fibril::cpu
