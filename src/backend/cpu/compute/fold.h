// What a reduction computes, apart from how its entries are grouped.
#pragma once

#include <fibril/scalar.h>

#include <cstdint>
#include <memory>

#include "core/natural.h"

namespace fibril::cpu {

enum class Reduction : std::uint8_t {
  sum,
  count,  ///< A sum of booleans, which must not wrap.
  any,
  prod,
  min,
  max,
  argmin,
  argmax,
  mean,
  var,
  stddev,
};

struct FoldOptions {
  Reduction reduction;

  /// Of one group. Those that are not stored hold the fill.
  Natural cells;
  Scalar fill;

  bool skip_nan = false;
  double ddof = 0;
};

/// Loops over arrays of states, each of which sums up some entries of one group.
class Fold {
 public:
  virtual ~Fold() = default;

  /// Values come, and results go, in the widest dtype of their kind.
  virtual Dtype input() const = 0;
  virtual Dtype output() const = 0;
  virtual int state_size() const = 0;

  /// Whether entries must come in order, each with its flat position among its group's cells.
  virtual bool needs_positions() const = 0;

  virtual void clear(void* states, std::int64_t count) const = 0;

  /// Adds values[i] to states[groups[i]]. Without `groups`, all go to the first state.
  virtual void add(void* states, const std::int64_t* groups, const void* values,
                   const std::uint64_t* positions, std::int64_t count) const = 0;

  /// Adds later[i], whose entries follow its own, to states[i].
  virtual void merge(void* states, const void* later, std::int64_t count) const = 0;

  /// The results, with the unstored cells taken into account.
  virtual void finish(const void* states, void* results, std::int64_t count) const = 0;
};

/// Positions stop growing here, where no int64 holds them.
inline constexpr std::uint64_t position_limit = std::uint64_t{1} << 63;

std::unique_ptr<Fold> make_fold(const FoldOptions& options);

}  // namespace fibril::cpu
