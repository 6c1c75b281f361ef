// What the solvers share.
//
// They compute on real numbers alone. A complex vector is a real one of twice the length, with each
// real part before its imaginary part. On such vectors a Hermitian matrix acts as a symmetric one.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/buffer.h"
#include "linalg/multiplier.h"

namespace fibril::linalg {

/// The real numbers in an array of float64 or complex128.
inline std::span<double> parts_of(const Buffer& buffer) {
  return {buffer.data<double>(), static_cast<std::size_t>(buffer.nbytes()) / sizeof(double)};
}

/// A number from -1 to 1 that looks random, and depends on nothing but the arguments.
double noise_at(std::uint64_t seed, std::int64_t place);

/// A copy of a caller's vector as float64 or complex128. Throws unless it has that length, and is
/// finite.
Buffer checked_vector(ArrayView given, std::int64_t length, Dtype dtype, std::string_view name);

/// Throws unless the matrix is square, and gives its number of rows.
std::int64_t require_square(const Matrix& matrix, std::string_view name);

/// Throws unless the tolerance is 0 or more.
void require_tolerance(double tolerance, std::string_view name);

/// The caller's limit, which must be positive, or else ten for each row.
std::int64_t iteration_limit(std::optional<std::int64_t> given, std::int64_t rows);

/// The power of two that brings the largest of these magnitudes near 1. Throws if one is not
/// finite.
double scale_for(std::span<const double> numbers, std::string_view name);

/// Multiplies a matrix by two random vectors, and returns the `scale_for` of the products. That
/// finds any NaN or infinity. With `symmetric_in`, x.(A y) must also equal y.(A x) to within that
/// dtype's rounding.
double probe(const Multiplier& matrix, std::string_view name, std::optional<Dtype> symmetric_in);

/// Reports how far an error has fallen toward its goal, on a logarithmic scale.
class ProgressMeter {
 public:
  explicit ProgressMeter(const Progress& progress) : progress_(progress) {}

  /// `excess` is the error divided by its goal.
  void report(double excess);
  void finish() const;

 private:
  const Progress& progress_;
  double first_ = 0;
  double share_ = 0;
};

}  // namespace fibril::linalg
