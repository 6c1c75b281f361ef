#include "linalg/solver.h"

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "cpu/simd/values.h"

namespace fibril::linalg {

double noise_at(std::uint64_t seed, std::int64_t place) {
  // This is the output function of SplitMix64.
  std::uint64_t bits = (place + 1 + (seed << 40)) * 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
  return static_cast<double>(static_cast<std::int64_t>(bits ^ (bits >> 31))) * 0x1p-63;
}

Buffer checked_vector(ArrayView given, std::int64_t length, Dtype dtype, std::string_view name) {
  if (given.size() != length)
    throw InvalidArgument(name, " must have ", length, " cells, but has ", given.size());
  if (is_complex(given.dtype()) && !is_complex(dtype))
    throw InvalidArgument(name, " must be real, as the matrix is");
  const Buffer copy(dtype, length);
  cpu::cast_elements(given, {0, length}, dtype, copy.at(0));
  scale_for(parts_of(copy), name);
  return copy;
}

std::int64_t require_square(const Matrix& matrix, std::string_view name) {
  const Shape& shape = shape_of(matrix);
  if (shape[0] != shape[1]) throw InvalidArgument(name, " must be square, but has shape ", shape);
  return shape[0];
}

void require_tolerance(double tolerance, std::string_view name) {
  if (!(tolerance >= 0)) throw InvalidArgument(name, " must be 0 or more, not ", Scalar(tolerance));
}

std::int64_t iteration_limit(std::optional<std::int64_t> given, std::int64_t rows) {
  if (given && *given < 1) throw InvalidArgument("maxiter must be at least 1, not ", *given);
  return given.value_or(10 * std::min(rows, std::int64_t{1} << 58));
}

double scale_for(std::span<const double> numbers, std::string_view name) {
  // Magnitudes order as their bits do, with NaN above infinity.
  std::uint64_t bits = 0;
  for (const double number : numbers)
    bits = std::max(bits, std::bit_cast<std::uint64_t>(std::abs(number)));
  const auto largest = std::bit_cast<double>(bits);
  if (!std::isfinite(largest))
    throw InvalidArgument(name,
                          " holds a NaN or an infinity, or numbers so large that they overflow");
  return largest == 0 ? 1 : std::ldexp(1.0, std::clamp(-std::ilogb(largest), -1000, 1000));
}

double probe(const Multiplier& matrix, std::string_view name, std::optional<Dtype> symmetric_in) {
  const Dtype dtype = promote(matrix.dtype(), Dtype::float64);
  require_memory((Natural(matrix.shape()[0]) += matrix.shape()[1]) * 32,
                 cat("a vector for each side of shape ", matrix.shape()),
                 "compact drops the empty rows or columns");
  const Buffer vectors(dtype, 2 * matrix.shape()[1]);
  const Buffer products(dtype, 2 * matrix.shape()[0]);
  const std::span<double> x = parts_of(vectors);
  const std::span<double> y = parts_of(products);
  for (std::int64_t i = 0; i < std::ssize(x); ++i) x[i] = noise_at(0, i);
  matrix.multiply(vectors.array(), 2, writable(products.array()));
  const double scale = scale_for(y, name);
  if (!symmetric_in) return scale;

  // `difference` has about the size of the matrix's antisymmetric part, and the products have about
  // the size of the matrix.
  const std::size_t parts = is_complex(dtype) ? 2 : 1;
  double difference = 0;
  double lost = 0;  // What rounding has taken from the difference, as in Kahan's summation.
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double product = x[i ^ parts] * (scale * y[i]);
    const double term = ((i & parts) != 0 ? product : -product) + lost;
    const double before = std::exchange(difference, difference + term);
    lost = term - (difference - before);
    squares += (scale * y[i]) * (scale * y[i]);
  }
  const double rounding = real_dtype(*symmetric_in) == Dtype::float32 ? 0x1p-19 : 0x1p-42;
  if (std::abs(difference) > rounding * std::sqrt(squares)) {
    throw InvalidArgument(name, is_complex(dtype) ? " is not Hermitian" : " is not symmetric",
                          "; if it should be, take the mean of it and its transpose");
  }
  return scale;
}

void ProgressMeter::report(double excess) {
  if (!progress_) return;
  const double left = std::log(std::clamp(excess, 1.0, 1e20));
  first_ = std::max(first_, left);
  share_ = std::max(share_, first_ > 0 ? 1 - (left / first_) : 0);
  progress_(share_);
}

void ProgressMeter::finish() const {
  if (progress_) progress_(1);
}

}  // namespace fibril::linalg
