// Long real vectors, and the dense work on them that lies between a solver's products.
#pragma once

#include <cstdint>

#include "core/buffer.h"
#include "core/parallel.h"
#include "linalg/small_matrix.h"

namespace fibril::linalg {

/// Vectors are numbered, and a `Range` names some of them. They are stored a tile of rows at a
/// time, so that a pass over many of them reads one stream, while the few that it writes stay in
/// cache. Sums are taken in an order that depends on neither the threads nor the processor.
class Basis {
 public:
  /// Room for `count` vectors of `cells` cells, which are float64 or complex128. The vectors are
  /// not initialised.
  Basis(std::int64_t cells, Dtype dtype, std::int64_t count);

  /// The number of real numbers in a vector.
  std::int64_t length() const { return length_; }
  Dtype dtype() const { return dtype_; }

  /// Makes room for more vectors. The existing vectors keep their values.
  void reserve(std::int64_t count);

  /// Copies vectors, times a scale, to or from the columns of a row-major matrix.
  void to_rows(Range vectors, double scale, const Buffer& rows) const;
  void from_rows(Range vectors, double scale, const Buffer& rows);

  /// The vectors end to end, as a new array of `dtype`.
  Array to_array(const std::vector<std::int64_t>& vectors, Dtype dtype,
                 bool conjugates = false) const;

  void copy(std::int64_t to, const Basis& other, std::int64_t from);
  /// Sets a complex vector to another one times i.
  void set_turned(std::int64_t to, std::int64_t from);
  /// Sets vectors to pseudo-random numbers. Each call gives different numbers.
  void randomize(Range vectors);

  /// A matrix of dot products, with a row for each vector of `left` and a column for each vector of
  /// `right`.
  SmallMatrix dot_products(Range left, Range right) const;

  /// Sets the vectors from `first` on to combinations of `sources`, which they may overlap.
  /// `weights` has a row for each source, and a column for each result. Sources without weight are
  /// not read.
  void combine(std::int64_t first, Range sources, const SmallMatrix& weights);

 private:
  double* at(std::int64_t tile, std::int64_t vector) const;
  /// Calls `work(tile, its real rows)` for each tile, on as many threads as suit `width` vectors.
  template <class Work>
  void for_tiles(std::int64_t width, Work work) const;

  std::int64_t length_;
  std::int64_t count_;
  std::int64_t tiles_;
  Dtype dtype_;
  Buffer cells_;
  std::uint64_t draws_ = 0;
};

/// Makes a block of vectors orthonormal, and orthogonal to all those before it, which must be
/// orthonormal. The vectors from `nearby` on are projected out first, which saves a pass if the
/// block lies mostly along them. A vector that adds no new direction is replaced by a random one.
///
/// Returns the old block in terms of the new vectors: a row for each vector up to the block's last.
SmallMatrix orthonormalize(Basis& basis, Range block, std::int64_t nearby = 0);

}  // namespace fibril::linalg
