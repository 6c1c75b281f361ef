#include "cpu/layout/entries/random.h"

#include <algorithm>
#include <array>

#include "core/buffer.h"
#include "core/parallel.h"
#include "plan/arithmetic.h"

namespace fibril::cpu {
namespace {

/// SplitMix64's output function.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58'476D'1CE4'E5B9;
  x = (x ^ (x >> 27)) * 0x94D0'49BB'1331'11EB;
  return x ^ (x >> 31);
}

constexpr std::uint64_t draw(std::uint64_t seed, std::uint64_t number) {
  return mix(seed + ((number + 1) * 0x9E37'79B9'7F4A'7C15));
}

/// A random bijection of [0, limit): a Feistel network, reapplied until it lands in range.
class Permutation {
 public:
  Permutation(std::uint64_t seed, std::uint64_t limit)
      : limit_(limit), half_bits_(std::max((bits_below(limit) + 1) / 2, narrowest_half)) {
    for (std::size_t round = 0; round < keys_.size(); ++round) keys_[round] = draw(seed, round);
  }

  std::uint64_t operator()(std::uint64_t x) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    for (;;) {
      for (const std::uint64_t key : keys_) {
        x = ((x & mask) << half_bits_) | (((x >> half_bits_) ^ mix(key + (x & mask))) & mask);
      }
      if (x < limit_) return x;
    }
  }

 private:
  // With fewer bits, a few rounds favour some permutations.
  static constexpr int narrowest_half = 4;

  std::array<std::uint64_t, 4> keys_{};
  std::uint64_t limit_;
  int half_bits_;
};

template <class T, class Element>
Array generate(std::int64_t count, Element element) {
  const Buffer buffer(dtype_of<T>, count);
  for_each_part(count, [&](Range part) {
    for (std::int64_t i = part.begin; i < part.end; ++i) {
      buffer.data<T>()[i] = static_cast<T>(element(static_cast<std::uint64_t>(i)));
    }
  });
  return buffer.array();
}

/// Uniform in (0, 1], on a grid of `bits` bits.
double unit_interval(std::uint64_t random, int bits) {
  return static_cast<double>((random >> (64 - bits)) + 1) / static_cast<double>(1ULL << bits);
}

}  // namespace

std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t stream) {
  return draw(mix(seed), stream);
}

Array random_distinct(std::uint64_t seed, std::int64_t limit, std::int64_t count) {
  return generate<std::int64_t>(count, Permutation(seed, limit));
}

Array random_integers(std::uint64_t seed, std::int64_t limit, std::int64_t count) {
  return generate<std::int64_t>(count, [=](std::uint64_t i) {
    // Scaling 128 random bits leaves a bias below 2^-64, even for the longest axis.
    const UInt128 low = (UInt128{draw(seed, 2 * i)} * limit) >> 64;
    return ((UInt128{draw(seed, (2 * i) + 1)} * limit) + low) >> 64;
  });
}

Array random_values(std::uint64_t seed, Dtype dtype, std::int64_t count) {
  return visit_dtype(dtype, [&]<class T>() {
    return generate<T>(count, [=](std::uint64_t i) {
      if constexpr (std::integral<T>) {
        return 1 + (draw(seed, i) % 100);
      } else if constexpr (Complex<T>) {
        return std::complex(unit_interval(draw(seed, 2 * i), 53),
                            unit_interval(draw(seed, (2 * i) + 1), 53));
      } else {
        return unit_interval(draw(seed, i), Half<T> ? 24 : 53);  // 2^-24 is the least float16.
      }
    });
  });
}

}  // namespace fibril::cpu
