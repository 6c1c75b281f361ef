// Choosing the instruction set at run time, so that one binary runs anywhere.
#pragma once

#include <concepts>
#include <type_traits>

#include "core/tuning.h"

namespace fibril::cpu {

/// A loop may ask whether it is compiled with a fused multiply-add, as a compile-time constant.
template <bool CanFuse, class Loop>
auto run_loop(Loop& loop) {
  if constexpr (std::invocable<Loop>) {
    return loop();
  } else {
    return loop(std::bool_constant<CanFuse>{});
  }
}

template <class Loop>
[[gnu::flatten, gnu::noinline]] auto with_any_processor(Loop loop) {
  return run_loop<false>(loop);
}

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] auto with_avx2(Loop loop) {
  return run_loop<true>(loop);
}

template <class Loop>
[[gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma,bmi,bmi2,popcnt"), gnu::flatten]] auto
with_avx512(Loop loop) {
  return run_loop<true>(loop);
}

inline bool has_avx2() {
  return tuning.vector_bytes >= 32 && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

inline bool has_avx512() {
  return tuning.vector_bytes >= 64 && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}
#endif

/// Runs `loop`, compiled for AVX2 if this processor has it. It should capture
/// by value: a captured reference may alias what it writes, which stops vectorisation.
template <class Loop>
auto vectorized(Loop loop) {
#ifdef __x86_64__
  if (has_avx2()) return with_avx2(loop);
#endif
  return run_loop<false>(loop);
}

}  // namespace fibril::cpu
