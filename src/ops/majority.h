// Finding the value that most of a result's unstored cells would hold, which becomes its fill.
#pragma once

#include <fibril/tensor.h>

#include <optional>
#include <vector>

#include "core/natural.h"

namespace fibril {

/// How often each cell of shape `own` occurs once it is broadcast to `shape`, which has cells.
Natural repeats_in(const Shape& shape, const Shape& own);

/// For each row-major cell of shape `own`, how many of the tensor's entries it is broadcast to.
Array entries_under(const Shape& own, const Tensor& tensor);

/// An exact count, in which each cell votes for its value. All values have one dtype.
class Votes {
 public:
  void add(const Scalar& value, const Natural& cells);

  /// Adds `repeats - stored[i]` votes for `values[i]`. Without `stored`, each value gets `repeats`
  /// votes.
  void add(const Array& values, const Natural& repeats, const Array& stored = {});

  bool is_empty() const { return total_ == Natural(0); }

  /// The value with more than half of the votes, if there is one.
  std::optional<Scalar> majority() const;

  bool has_half(const Scalar& value) const { return votes_for(value) * 2 >= total_; }

 private:
  struct Bloc {
    Array values;
    Natural repeats;
    Array stored;
    /// The only value that can have a majority of this bloc. A value with a majority of all votes
    /// also has a majority of some bloc.
    Scalar candidate;
  };

  Natural votes_for(const Scalar& value) const;

  std::vector<Bloc> blocs_;
  Natural total_;
};

}  // namespace fibril
