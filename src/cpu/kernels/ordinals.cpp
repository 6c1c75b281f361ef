#include "cpu/kernels/ordinals.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <tuple>

#include "core/numbers.h"
#include "cpu/kernels/functions.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

constexpr Ordinal top_bit = Ordinal{1} << 63;
constexpr Ordinal last_ordinal = std::numeric_limits<Ordinal>::max();

Ordinal ordinal_of(std::uint64_t value) { return value; }
Ordinal ordinal_of(std::int64_t value) { return static_cast<Ordinal>(value) ^ top_bit; }

/// A float is a sign and a magnitude, so +0.0 and -0.0 both map to the middle ordinal.
Ordinal ordinal_of(double value) {
  const auto bits = std::bit_cast<Ordinal>(value);
  const Ordinal number = bits < top_bit ? top_bit + bits : -bits;
  return is_nan(value) ? last_ordinal : number;
}

template <class T>
Ordinal ordinal_of_magnitude(T value) {
  if constexpr (std::same_as<T, std::int64_t>) {
    return value < 0 ? -static_cast<Ordinal>(value) : value;
  } else if constexpr (std::same_as<T, double>) {
    return ordinal_of(std::abs(value));
  } else {
    return value;
  }
}

template <class Wide>
Ordinals real_ordinals(const Array& values, const Scalar& fill, Ranking ranking) {
  const auto convert = [flip = ranking == Ranking::descending ? last_ordinal : 0,
                        by_magnitude = ranking == Ranking::by_magnitude](Wide value) {
    return by_magnitude ? ordinal_of_magnitude(value) : ordinal_of(value) ^ flip;
  };
  const Buffer ordinals(Dtype::uint64, values.size() + Ordinals::overrun);
  for_each_part(values.size(), [&](Range part) {
    const Scratch scratch(1, part.size());
    for_each_tile(part, [&, wide = scratch.column<Wide>(0)](Range tile) {
      cast_elements(values, tile, dtype_of<Wide>, wide);
      vectorized([=, to = ordinals.data<Ordinal>() + tile.begin] {
        std::transform(wide, wide + tile.size(), to, convert);
      });
    });
  });
  return {ordinals.array(values.size()),
          convert(cast_scalar(fill, dtype_of<Wide>).template as<Wide>()),
          last_ordinal - (std::floating_point<Wide> ? 1 : 0), dtype_of<Wide>};
}

/// Two floats do not fit one word, so a complex number's ordinal is its rank among them all.
Ordinals complex_ordinals(const Array& values, const Scalar& fill, bool descending) {
  using Key = std::tuple<int, Ordinal, Ordinal>;
  const auto key_of = [](ComplexDouble value) {
    return Key((is_nan(value.real()) ? 2 : 0) + (is_nan(value.imag()) ? 1 : 0),
               ordinal_of(value.real()), ordinal_of(value.imag()));
  };
  const auto wide_fill = cast_scalar(fill, Dtype::complex128).as<ComplexDouble>();
  const Array wide = as_dtype(values, Dtype::complex128);
  const auto numbers = wide.as<ComplexDouble>();
  const Buffer all(Dtype::complex128, values.size() + 1);
  const std::span sorted(all.data<ComplexDouble>(), all.size());
  *std::ranges::copy(numbers, sorted.begin()).out = wide_fill;
  sort_interruptibly(sorted, [&](auto a, auto b) { return key_of(a) < key_of(b); });
  const auto convert = [&](ComplexDouble value) {
    const Ordinal rank =
        std::ranges::lower_bound(sorted, key_of(value), {}, key_of) - sorted.begin();
    return (rank | (is_nan(value) ? top_bit : 0)) ^ (descending ? last_ordinal : 0);
  };
  const Buffer ordinals(Dtype::uint64, values.size() + Ordinals::overrun);
  for_each_part(values.size(), [&](Range part) {
    for_each_tile(part, [&](Range tile) {
      std::ranges::transform(numbers.subspan(tile.begin, tile.size()),
                             ordinals.data<Ordinal>() + tile.begin, convert);
    });
  });
  return {ordinals.array(values.size()), convert(wide_fill), top_bit - 1, Dtype::complex128,
          all.array()};
}

}  // namespace

Ordinals ordinals_of(const Array& values, const Scalar& fill, Ranking ranking) {
  const Dtype dtype = values.dtype();
  if (is_complex(dtype) && ranking == Ranking::by_magnitude) {
    return ordinals_of(evaluate(Unary::abs, as_dtype(values, Dtype::complex128)),
                       std::abs(cast_scalar(fill, Dtype::complex128).as<ComplexDouble>()));
  }
  if (is_complex(dtype)) return complex_ordinals(values, fill, ranking == Ranking::descending);
  if (is_inexact(dtype)) return real_ordinals<double>(values, fill, ranking);
  if (is_unsigned(dtype)) return real_ordinals<std::uint64_t>(values, fill, ranking);
  return real_ordinals<std::int64_t>(values, fill, ranking);
}

Array values_of(const Array& some, const Ordinals& all) {
  if (all.wide == Dtype::uint64) return some;
  const auto bits_of = [wide = all.wide](Ordinal ordinal) {
    if (wide == Dtype::int64) return ordinal ^ top_bit;
    if (wide == Dtype::complex128) return ordinal & ~top_bit;
    return ordinal >= top_bit ? ordinal - top_bit : -ordinal;
  };
  const Buffer bits(all.sorted ? Dtype::int64 : all.wide, some.size());
  for_each_part(some.size(), [&](Range part) {
    std::ranges::transform(some.as<Ordinal>().subspan(part.begin, part.size()),
                           bits.data<Ordinal>() + part.begin, bits_of);
  });
  return all.sorted ? pick(all.sorted, bits.array()) : bits.array();
}

}  // namespace fibril::cpu
