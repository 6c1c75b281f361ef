// Vector registers, and the few operations on them that the compiler does not find by itself.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <cstring>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace fibril::cpu {

template <class T, int Lanes>
struct Register {
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

template <class T>
struct Register<T, 1> {
  using Type = T;
};

/// Two complex numbers in one register. A product has the same bits as `times` gives for each
/// number alone.
struct ComplexPair {
  using Parts = Register<double, 4>::Type;
  using InMemory [[gnu::aligned(8), gnu::may_alias]] = Parts;
  Parts parts;

  ComplexPair& operator+=(const ComplexPair& more) {
    parts += more.parts;
    return *this;
  }

  friend ComplexPair times(const ComplexPair& a, const ComplexPair& b) {
    const Parts reals = __builtin_shufflevector(a.parts, a.parts, 0, 0, 2, 2);
    const Parts imaginaries = __builtin_shufflevector(a.parts, a.parts, 1, 1, 3, 3);
    const Parts swapped = __builtin_shufflevector(b.parts, b.parts, 1, 0, 3, 2);
    return {(reals * b.parts) + (imaginaries * Parts{-1, 1, -1, 1} * swapped)};
  }
};

template <>
struct Register<std::complex<double>, 2> {
  using Type = ComplexPair;
};

/// Calls `work(k)` for each k below `Count`. Unrolled, so that arrays indexed by k become
/// registers.
template <int Count, class Work>
void unrolled(Work work) {
  [&]<int... K>(std::integer_sequence<int, K...>) {
    (work(K), ...);
  }(std::make_integer_sequence<int, Count>{});
}

template <class T, class Vector>
void spread(T value, Vector& to) {
  to = value - Vector{};  // Subtracting zero keeps the sign of a zero.
}

inline void spread(std::complex<double> value, ComplexPair& to) {
  to.parts = ComplexPair::Parts{value.real(), value.imag(), value.real(), value.imag()};
}

/// Loads the lanes from cells of the same type, or from floats.
template <class Lane, class Cell, class Vector>
void load_lanes(const Cell* from, Vector& to) {
  constexpr int lanes = sizeof(Vector) / sizeof(Lane);  // NOLINT(*-sizeof-expression): may be 1
  if constexpr (std::same_as<Cell, Lane>) {
    std::memcpy(static_cast<void*>(&to), from, sizeof(Vector));
  } else if constexpr (lanes == 1) {
    to = *from;
  } else {
    unrolled<lanes>([&](int k) { to[k] = from[k]; });
  }
}

template <class Lane, class Vector>
void store_lanes(const Vector& from, Lane* to) {
  std::memcpy(static_cast<void*>(to), &from, sizeof(Vector));
}

// A `ComplexPair` is loaded and stored as one vector. With memcpy, GCC would copy it in two halves,
// by way of the stack.
template <std::same_as<std::complex<double>> Lane>
void load_lanes(const Lane* from, ComplexPair& to) {
  to.parts = *reinterpret_cast<const ComplexPair::InMemory*>(from);
}

inline void store_lanes(const ComplexPair& from, std::complex<double>* to) {
  *reinterpret_cast<ComplexPair::InMemory*>(to) = from.parts;
}

/// sum += a * b, rounded once.
template <std::floating_point T>
void fuse(T& sum, T a, T b) {
  sum = std::fma(a, b, sum);
}

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)
template <class Vector>
  requires(!std::floating_point<Vector> && sizeof(Vector) <= 32)
[[gnu::target("avx2,fma")]] void fuse(Vector& sum, const Vector& a, const Vector& b) {
  constexpr bool are_floats = sizeof(a[0]) == sizeof(float);
  if constexpr (sizeof(Vector) == 32 && are_floats) sum = _mm256_fmadd_ps(a, b, sum);
  if constexpr (sizeof(Vector) == 32 && !are_floats) sum = _mm256_fmadd_pd(a, b, sum);
  if constexpr (sizeof(Vector) == 16 && are_floats) sum = _mm_fmadd_ps(a, b, sum);
  if constexpr (sizeof(Vector) == 16 && !are_floats) sum = _mm_fmadd_pd(a, b, sum);
  if constexpr (sizeof(Vector) == 8)
    sum = Vector{std::fma(a[0], b[0], sum[0]), std::fma(a[1], b[1], sum[1])};
}

template <class Vector>
  requires(sizeof(Vector) == 64)
[[gnu::target("avx512f")]] void fuse(Vector& sum, const Vector& a, const Vector& b) {
  if constexpr (sizeof(a[0]) == sizeof(float)) {
    sum = _mm512_fmadd_ps(a, b, sum);
  } else {
    sum = _mm512_fmadd_pd(a, b, sum);
  }
}

template <class T, class Vector>
  requires(sizeof(Vector) == 32)
[[gnu::target("avx2")]] void spread(T value, Vector& to) {
  to = value - Vector{};
}

template <class T, class Vector>
  requires(sizeof(Vector) == 64)
[[gnu::target("avx512f")]] void spread(T value, Vector& to) {
  to = value - Vector{};
}

template <std::same_as<double> Lane, std::same_as<float> Cell, class Vector>
  requires(sizeof(Vector) == 32)
[[gnu::target("avx2")]] void load_lanes(const Cell* from, Vector& to) {
  to = _mm256_cvtps_pd(_mm_loadu_ps(from));
}

template <std::same_as<double> Lane, std::same_as<float> Cell, class Vector>
  requires(sizeof(Vector) == 64)
[[gnu::target("avx512f")]] void load_lanes(const Cell* from, Vector& to) {
  to = _mm512_maskz_cvtps_pd(0xFF, _mm256_loadu_ps(from));
}
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace fibril::cpu
