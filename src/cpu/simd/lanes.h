// Loops that are written once for the widest vector registers that a processor has.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/simd/registers.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {

template <int Bytes>
using RegisterBytes = std::integral_constant<int, Bytes>;

/// Runs `loop(RegisterBytes<16, 32 or 64>)`, compiled for those registers.
template <class Loop>
void with_widest_registers(Loop loop) {
#ifdef __x86_64__
  if (has_avx512()) return with_avx512([loop] { loop(RegisterBytes<64>{}); });
  if (has_avx2()) return with_avx2([loop] { loop(RegisterBytes<32>{}); });
#endif
  with_any_processor([loop] { loop(RegisterBytes<16>{}); });
}

inline int widest_register_bytes() {
#ifdef __x86_64__
  if (has_avx2()) return has_avx512() ? 64 : 32;
#endif
  return 16;
}

// The next two functions keep `lanes[k]` out of a shift's operands, where GCC 12 miscompiles it
// under -fsanitize=undefined.

/// A bit for each lane that is greater than the bound. The bit is also set if either is NaN.
template <class Vector, class T>
unsigned lanes_above(const Vector& lanes, T bound) {
  unsigned bits = 0;
  unrolled<sizeof(Vector) / sizeof(T)>([&](int k) { bits |= lanes[k] <= bound ? 0 : 1U << k; });
  return bits;
}

/// A bit for each lane that is not zero.
template <class Vector>
unsigned lanes_in_use(const Vector& lanes) {
  unsigned bits = 0;
  unrolled<sizeof(Vector) / sizeof(lanes[0])>([&](int k) { bits |= lanes[k] == 0 ? 0 : 1U << k; });
  return bits;
}

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)
template <class Vector, class T>
  requires(sizeof(Vector) == 32)
[[gnu::target("avx2")]] unsigned lanes_above(const Vector& lanes, T bound) {
  const auto are_above = ~(lanes <= bound);
  if constexpr (sizeof(T) == 4) return _mm256_movemask_ps(reinterpret_cast<__m256>(are_above));
  return _mm256_movemask_pd(reinterpret_cast<__m256d>(are_above));
}

template <class Vector>
  requires(sizeof(Vector) == 32)
[[gnu::target("avx2")]] unsigned lanes_in_use(const Vector& lanes) {
  const auto are_used = lanes != 0;
  if constexpr (sizeof(lanes[0]) == 4)
    return _mm256_movemask_ps(reinterpret_cast<__m256>(are_used));
  return _mm256_movemask_pd(reinterpret_cast<__m256d>(are_used));
}

template <class Vector, class T>
  requires(sizeof(Vector) == 64)
[[gnu::target("avx512f")]] unsigned lanes_above(const Vector& lanes, T bound) {
  if constexpr (std::same_as<T, float>) {
    return _mm512_cmp_ps_mask(lanes, _mm512_set1_ps(bound), _CMP_NLE_UQ);
  } else if constexpr (std::same_as<T, double>) {
    return _mm512_cmp_pd_mask(lanes, _mm512_set1_pd(bound), _CMP_NLE_UQ);
  } else {
    return _mm512_cmpgt_epi64_mask(reinterpret_cast<__m512i>(lanes), _mm512_set1_epi64(bound));
  }
}

template <class Vector>
  requires(sizeof(Vector) == 64)
[[gnu::target("avx512f")]] unsigned lanes_in_use(const Vector& lanes) {
  const auto bits = reinterpret_cast<__m512i>(lanes);
  if constexpr (sizeof(lanes[0]) == 4) return _mm512_test_epi32_mask(bits, bits);
  return _mm512_test_epi64_mask(bits, bits);
}
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace fibril::cpu
