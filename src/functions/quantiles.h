// Where among sorted cells a quantile lies, by the definitions of Hyndman and Fan, "Sample
// Quantiles in Statistical Packages" (1996), and NumPy's variants of the linear one.
#pragma once

#include <fibril/order.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace fibril {

struct Quantiles {
  std::span<const double> q;
  QuantileMethod method;
  bool skip_nan;
  /// A median is the mean of two cells, which differs from their interpolation at infinities.
  bool is_median = false;
};

/// Whether the method always gives the value of some cell.
constexpr bool is_discrete(QuantileMethod method) {
  using enum QuantileMethod;
  return method == lower || method == higher || method == nearest || method == inverted_cdf ||
         method == closest_observation;
}

/// The places of two sorted cells, and how far from the first to the second a quantile lies.
struct Bracket {
  double lower;
  double upper;
  double weight;
};

/// The quantile's index among `cells` sorted cells. The index may be fractional, and may lie past
/// either end.
inline double place_of_quantile(double q, double cells, QuantileMethod method) {
  const auto continuous = [&](double alpha, double beta) {
    return (cells * q) + (alpha + (q * (1 - alpha - beta))) - 1;
  };
  const double even = (cells - 1) * q;
  const double step = (cells * q) - 1;
  switch (method) {
    using enum QuantileMethod;
    case lower: return std::floor(even);
    case higher: return std::ceil(even);
    case nearest: return std::nearbyint(even);
    case midpoint: return (std::floor(even) + std::ceil(even)) / 2;
    case inverted_cdf: return std::ceil(step);
    case averaged_inverted_cdf: return step == std::ceil(step) ? step + 0.5 : std::ceil(step);
    case closest_observation: return std::nearbyint(cells * q) - 1;
    case interpolated_inverted_cdf: return continuous(0, 1);
    case hazen: return continuous(0.5, 0.5);
    case weibull: return continuous(0, 0);
    case median_unbiased: return continuous(1.0 / 3, 1.0 / 3);
    case normal_unbiased: return continuous(0.375, 0.375);
    default: return even;
  }
}

inline Bracket bracket_of(double q, double cells, QuantileMethod method) {
  const double place = place_of_quantile(q, cells, method);
  const double lower = std::floor(place);
  const auto inside = [&](double any) { return std::clamp(any, 0.0, cells - 1); };
  return {inside(lower), inside(lower + 1), place - lower};
}

/// Interpolates from the nearer end, so that weights of 0 and 1 give the ends exactly.
template <class T>
T interpolate(T lower, T upper, double weight) {
  const T gap = upper - lower;
  return weight < 0.5 ? lower + (gap * weight) : upper - (gap * (1 - weight));
}

}  // namespace fibril
