#include "cpu/kernels/functions.h"

#include <atomic>

#include "core/numbers.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/registers.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

template <class Left, class Right = Left, class Function>
BinaryLoop loop_of(Function function) {
  return [function](const void* left, const void* right, void* results, std::int64_t count) {
    const auto* a = static_cast<const Left*>(left);
    const auto* b = static_cast<const Right*>(right);
    auto* out = static_cast<decltype(function(*a, *b))*>(results);
    const auto loop = [=] {
      for (std::int64_t i = 0; i < count; ++i) out[i] = function(a[i], b[i]);
    };
    if constexpr (std::is_arithmetic_v<Left> && sizeof(Left) >= 4) return vectorized(loop);
    loop();
  };
}

template <class Left, class Right>
BinaryLoop comparison_loop(Binary function) {
  return visit_comparison<Left, Right>(function,
                                       [](auto compare) { return loop_of<Left, Right>(compare); });
}

/// Multiplies two numbers at a time, since `times` keeps the compiler from vectorising it.
void multiply_complex(const void* left, const void* right, void* results, std::int64_t count) {
  vectorized([=, a = static_cast<const ComplexDouble*>(left),
              b = static_cast<const ComplexDouble*>(right),
              out = static_cast<ComplexDouble*>(results)] {
    for (std::int64_t i = 0; i + 2 <= count; i += 2) {
      ComplexPair x, y;
      load_lanes<ComplexDouble>(a + i, x);
      load_lanes<ComplexDouble>(b + i, y);
      store_lanes(times(x, y), out + i);
    }
    if (count % 2 == 1) out[count - 1] = times(a[count - 1], b[count - 1]);
  });
}

BinaryLoop binary_loop(const BinaryDtypes& dtypes) {
  if (dtypes.function == Binary::multiply && dtypes.left == Dtype::complex128) {
    return multiply_complex;
  }
  if (dtypes.left != dtypes.right) {
    return dtypes.left == Dtype::int64
               ? comparison_loop<std::int64_t, std::uint64_t>(dtypes.function)
               : comparison_loop<std::uint64_t, std::int64_t>(dtypes.function);
  }
  return visit_dtype(dtypes.left, [&]<class T>() {
    return visit_binary<T>(dtypes.function, [](auto compute) { return loop_of<T>(compute); });
  });
}

template <class T, class Function>
Array transformed(const Array& values, Function function) {
  using Result = decltype(function(T{}));
  const Buffer results(dtype_of<Result>, values.size());
  for_each_part(values.size(), [&](Range part) {
    const auto loop = [=, in = elements<T>(values), out = results.data<Result>()] {
      std::transform(in + part.begin, in + part.end, out + part.begin, function);
    };
    if constexpr (std::floating_point<T>) return vectorized(loop);
    loop();
  });
  return results.array();
}

/// One operand of a kernel, a tile at a time in the kernel's dtype.
class KernelInput {
 public:
  KernelInput(const Array& values, Dtype dtype, std::int64_t count)
      : values_(values), dtype_(dtype), repeats_(values.size() != count), scratch_(1, count, 16) {
    if (!repeats_) return;
    const Scalar value = cast_scalar({values.dtype(), values.data()}, dtype);
    fill(value.data(), scratch_.column(0), itemsize(dtype), std::min(count, tuning.tile));
  }

  const void* operator[](Range range) const {
    if (repeats_) return scratch_.column(0);
    if (values_.dtype() == dtype_) return address_of(values_, range.begin);
    cast_elements(values_, range, dtype_, scratch_.column(0));
    return scratch_.column(0);
  }

 private:
  const Array& values_;
  Dtype dtype_;
  bool repeats_;
  Scratch scratch_;
};

std::int64_t result_count(const Array& a, const Array& b) {
  return a.size() == 1 ? b.size() : a.size();
}

}  // namespace

Array evaluate(Unary function, const Array& values) {
  const Array inputs = as_dtype(values, input_dtype(function, values.dtype()));
  return visit_dtype(inputs.dtype(), [&]<class T>() {
    return visit_unary<T>(function, [&](auto compute) { return transformed<T>(inputs, compute); });
  });
}

Array select(const Array& condition, const Array& x, const Array& y, Dtype dtype) {
  const Buffer results(dtype, condition.size() == 1 ? result_count(x, y) : condition.size());
  for_each_part(results.size(), [&](Range part) {
    const KernelInput flags(condition, Dtype::bool_, results.size());
    const std::array choices{KernelInput(y, dtype, results.size()),
                             KernelInput(x, dtype, results.size())};
    for_each_tile(part, [&](Range range) {
      visit_width(results.width(), [&](auto size) {
        using Element = std::array<std::byte, size>;
        const auto* holds = static_cast<const std::uint8_t*>(flags[range]);
        const std::array from{static_cast<const Element*>(choices[0][range]),
                              static_cast<const Element*>(choices[1][range])};
        Element* to = results.data<Element>() + range.begin;
        for (std::int64_t i = 0; i < range.size(); ++i) to[i] = from[holds[i] != 0 ? 1 : 0][i];
      });
    });
  });
  return results.array();
}

Array evaluate_loop(const detail::CellLoop& loop, std::span<const Array> arrays,
                    std::span<const Dtype> dtypes, Dtype result) {
  std::int64_t count = 1;
  for (const Array& array : arrays) count = array.size() == 1 ? count : array.size();
  const Buffer results(result, count);
  for_each_part(count, [&](Range part) {
    std::vector<KernelInput> inputs;
    inputs.reserve(arrays.size());
    for (std::size_t k = 0; k < arrays.size(); ++k)
      inputs.emplace_back(arrays[k], dtypes[k], count);
    std::vector<const void*> values(arrays.size());
    for_each_tile(part, [&](Range tile) {
      for (std::size_t k = 0; k < inputs.size(); ++k) values[k] = inputs[k][tile];
      loop(values.data(), results.at(tile.begin), tile.size());
    });
  });
  return results.array();
}

Array are_finite(const Array& values) {
  return visit_dtype(values.dtype(), [&]<class T>() {
    return transformed<T>(values, [](T value) { return is_finite(value); });
  });
}

BinaryKernel::BinaryKernel(Binary function, Dtype left_given, Dtype right_given)
    : BinaryDtypes(function, left_given, right_given), loop(binary_loop(*this)) {}

Array BinaryKernel::operator()(const Array& left_values, const Array& right_values,
                               FillWatch* watch) const {
  const Buffer results(result, result_count(left_values, right_values));
  for_each_part(results.size(), [&](Range part) {
    const KernelInput a(left_values, left, results.size());
    const KernelInput b(right_values, right, results.size());
    for_each_tile(part, [&](Range range) {
      loop(a[range], b[range], results.at(range.begin), range.size());
      if (watch != nullptr) watch->look_at(results.at(range.begin), range.size());
    });
  });
  return results.array();
}

Scalar BinaryKernel::operator()(const Scalar& left_value, const Scalar& right_value) const {
  alignas(16) std::array<std::byte, 16> value{};
  loop(cast_scalar(left_value, left).data(), cast_scalar(right_value, right).data(), value.data(),
       1);
  return {result, value.data()};
}

bool BinaryKernel::always_gives(const Scalar& value, const Array& left_values,
                                const Array& right_values) const {
  const std::int64_t count = result_count(left_values, right_values);
  std::atomic<bool> always = true;
  for_each_part(count, [&](Range part) {
    const KernelInput a(left_values, left, count);
    const KernelInput b(right_values, right, count);
    const Scratch scratch(1, count, 16);
    for_each_tile(part, [&](Range range) {
      if (!always) return;
      loop(a[range], b[range], scratch.column(0), range.size());
      if (count_non_fills(scratch.column(0), value, range.size()) > 0) always = false;
    });
  });
  return always;
}

}  // namespace fibril::cpu
