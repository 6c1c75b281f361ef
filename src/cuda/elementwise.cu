// The built-in functions of functions/elementwise.h, on arrays.
#include <cstring>

#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {
namespace {

/// A function's operands, each cast to the dtype that the function needs. An operand of one value
/// is broadcast.
class Operands {
 public:
  class View {
   public:
    template <class T>
    FIBRIL_KERNEL T get(std::int64_t i) const {
      if (data != nullptr) return static_cast<const T*>(data)[i * stride];
      T value;
      std::memcpy(static_cast<void*>(&value), constant.data(), sizeof value);
      return value;
    }

    const void* data = nullptr;
    std::int64_t stride = 0;
    Pattern constant{};
  };

  /// Adds an operand. The returned view is valid as long as this object lives.
  View add(const Array& values, Dtype dtype) {
    if (values.size() != 1) size_ = values.size();
    if (values.device() == Device::cpu && values.size() == 1) {
      const Scalar given(values.dtype(), values.data());
      return {nullptr, 0, pattern_of(cast_scalar(given, dtype))};
    }
    const Call call(values);
    return {held_.emplace_back(as_contiguous(values, dtype)).address(), values.size() != 1};
  }

  std::int64_t size() const { return size_; }

 private:
  std::vector<Array> held_;
  std::int64_t size_ = 1;
};

FIBRIL_KERNEL void compute_unary(Unary function, Dtype dtype, const Operands::View& x, void* out,
                                 std::int64_t i) {
  visit_element(dtype, [&]<class T>(T) {
    visit_unary<T>(function, [&](auto compute) {
      const auto result = compute(x.get<T>(i));
      static_cast<std::remove_const_t<decltype(result)>*>(out)[i] = result;
    });
  });
}

FIBRIL_KERNEL void compute_binary(const BinaryDtypes& types, const Operands::View& x,
                                  const Operands::View& y, void* out, std::int64_t i) {
  const auto writing = [&]<class Left, class Right>(Left, Right) {
    return [&](auto compute) {
      const auto result = compute(x.get<Left>(i), y.get<Right>(i));
      static_cast<std::remove_const_t<decltype(result)>*>(out)[i] = result;
    };
  };
  using Signed = std::int64_t;
  using Unsigned = std::uint64_t;
  if (types.left == types.right) {
    visit_element(types.left,
                  [&]<class T>(T one) { visit_binary<T>(types.function, writing(one, one)); });
  } else if (types.left == Dtype::int64) {
    visit_comparison<Signed, Unsigned>(types.function, writing(Signed{}, Unsigned{}));
  } else {
    visit_comparison<Unsigned, Signed>(types.function, writing(Unsigned{}, Signed{}));
  }
}

FIBRIL_KERNEL void choose_element(Dtype dtype, const Operands::View& from, void* out,
                                  std::int64_t i) {
  visit_element(dtype, [&]<class T>(T) { static_cast<T*>(out)[i] = from.get<T>(i); });
}

}  // namespace

Array evaluate(Unary function, const Array& values) {
  const Call call(values);
  const Dtype dtype = input_dtype(function, values.dtype());
  if (is_complex(dtype) && function > Unary::abs) refuse_on_gpu("this function of complex numbers");
  Operands operands;
  const Operands::View x = operands.add(values, dtype);
  const Array results = allocate(function == Unary::abs ? real_dtype(dtype) : dtype, values.size());
  void* out = address_as<void>(results);
  for_each_index(results.size(),
                 [=] FIBRIL_KERNEL(std::int64_t i) { compute_unary(function, dtype, x, out, i); });
  return results;
}

Array evaluate(const BinaryDtypes& function, const Array& left, const Array& right) {
  if (is_complex(function.left) && function.function == Binary::divide) {
    refuse_on_gpu("dividing complex numbers");
  }
  const Operation operation;
  Operands operands;
  const Operands::View x = operands.add(left, function.left);
  const Operands::View y = operands.add(right, function.right);
  const Array results = allocate(function.result, operands.size());
  void* out = address_as<void>(results);
  const BinaryDtypes types = function;
  for_each_index(results.size(),
                 [=] FIBRIL_KERNEL(std::int64_t i) { compute_binary(types, x, y, out, i); });
  return results;
}

Array select(const Array& condition, const Array& x, const Array& y, Dtype dtype) {
  const Operation operation;
  Operands operands;
  const Operands::View holds = operands.add(condition, Dtype::bool_);
  const Operands::View first = operands.add(x, dtype);
  const Operands::View second = operands.add(y, dtype);
  const Array results = allocate(dtype, operands.size());
  void* out = address_as<void>(results);
  for_each_index(results.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    choose_element(dtype, holds.get<bool>(i) ? first : second, out, i);
  });
  return results;
}

}  // namespace fibril::cuda
