// NumPy's element-wise functions that are not ufuncs.
#include <fibril/elementwise.h>
#include <fibril/layout.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/apply.h"
#include "ops/cellwise.h"

namespace fibril {
namespace {

/// The type of a complex number's parts. For a real type, it is that type itself.
template <class T>
using Part = decltype(magnitude(T{}));

/// Applies a function of real numbers to each part of a complex one.
template <class T, class Function>
T on_parts(T value, Function function) {
  if constexpr (Complex<T>) {
    return {function(value.real()), function(value.imag())};
  } else {
    return function(value);
  }
}

/// Applies `function` to each cell of a complex tensor, or `otherwise` to whole arrays of the
/// values of a real tensor.
template <class Function, class Otherwise>
Tensor if_complex(const Tensor& tensor, Function function, Otherwise otherwise) {
  if (tensor.dtype() == Dtype::complex64) return cellwise<std::complex<float>>(function, {tensor});
  if (tensor.dtype() == Dtype::complex128) return cellwise<ComplexDouble>(function, {tensor});
  return apply_function([&](const auto& values) { return otherwise(values[0]); },
                        std::array{Operand(tensor)});
}

Array unchanged(const Array& values) { return values; }

Scalar greatest_finite(Dtype real) {
  if (real == Dtype::float16) return 65504.0;
  if (real == Dtype::bfloat16) return 0x1.fep127;
  return real == Dtype::float32 ? double{std::numeric_limits<float>::max()}
                                : std::numeric_limits<double>::max();
}

/// Casts a limit of `clip` to `dtype`. A number must fit the dtype, unless it lies so far out that
/// it clips no integer of that dtype.
std::optional<Operand> limit_of(const std::optional<Operand>& given, Dtype dtype, bool is_lower) {
  const Scalar* number = given ? std::get_if<Scalar>(&*given) : nullptr;
  if (number == nullptr) return given;
  if (!is_integer(dtype)) return number->to(dtype);
  const Scalar end = visit_integer(dtype, [&]<class T>() {
    return Scalar(is_lower ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max());
  });
  const backend::BinaryKernel less(Binary::less, is_lower ? number->dtype() : dtype,
                                   is_lower ? dtype : number->dtype());
  return (is_lower ? less(*number, end) : less(end, *number)).as<bool>() ? end : number->to(dtype);
}

/// Rounds to `decimals` as NumPy does, with each intermediate result rounded to `T`.
template <class T>
Tensor rounded(const Tensor& tensor, int decimals) {
  using Real = Part<T>;
  using Number = Computed<Real>;
  const auto scale = cast<Number>(cast<Real>(std::pow(10.0, std::abs(decimals))));
  const auto step = [](Number value) { return cast<Number>(cast<Real>(value)); };
  const auto one = [=](Real given) {
    const auto value = cast<Number>(given);
    return cast<Real>(decimals < 0 ? std::nearbyint(step(value / scale)) * scale
                                   : std::nearbyint(step(value * scale)) / scale);
  };
  return cellwise<T>([=](T value) { return on_parts(value, one); }, {tensor});
}

template <class T>
Tensor close_cells(const Operand& a, const Operand& b, const Tolerance& tolerance) {
  const auto is_close = [equal_nan = tolerance.equal_nan](T x, T y, Part<T> rtol, Part<T> atol) {
    const bool is_near = magnitude(x - y) <= atol + (rtol * magnitude(y));
    return (is_near && is_finite(y)) || x == y || (equal_nan && is_nan(x) && is_nan(y));
  };
  return cellwise<T, T, Part<T>, Part<T>>(is_close, {a, b, tolerance.rtol, tolerance.atol});
}

double remainder_from_zero(double value, double period) {
  const double remainder = std::fmod(value, period);
  return remainder < 0 ? remainder + period : remainder;
}

/// A piecewise linear function.
template <class T>
class Curve {
 public:
  Curve(ArrayView xp, ArrayView fp, const InterpOptions& options)
      : period_(std::abs(options.period.value_or(0))) {
    const auto places = backend::cast_array(xp, Dtype::float64).as<double>();
    const auto heights = backend::cast_array(fp, dtype_of<T>).template as<T>();
    for (std::size_t k = 0; k < places.size(); ++k)
      points_.push_back({wrapped(places[k]), heights[k]});
    if (period_ != 0) {
      std::ranges::stable_sort(points_, {}, &Point::x);
      const Point first = points_.front();
      points_.insert(points_.begin(), {points_.back().x - period_, points_.back().y});
      points_.push_back({first.x + period_, first.y});
    }
    left_ = options.left ? options.left->to(dtype_of<T>).template as<T>() : points_.front().y;
    right_ = options.right ? options.right->to(dtype_of<T>).template as<T>() : points_.back().y;
  }

  T operator()(double given) const {
    const double x = wrapped(given);
    if (is_nan(x)) return x;
    const auto after = std::ranges::upper_bound(points_, x, {}, &Point::x);
    if (after == points_.begin()) return left_;
    const Point before = after[-1];
    if (before.x == x) return before.y;
    if (after == points_.end()) return right_;
    if (before.y == after->y) return before.y;
    const T slope = (after->y - before.y) / (after->x - before.x);
    // Interpolating from an end with an infinite value gives NaN, so the other end is then used.
    const T value = (slope * (x - before.x)) + before.y;
    return is_nan(value) ? (slope * (x - after->x)) + after->y : value;
  }

 private:
  struct Point {
    double x;
    T y;
  };

  double wrapped(double x) const { return period_ == 0 ? x : remainder_from_zero(x, period_); }

  double period_;
  std::vector<Point> points_;
  T left_;
  T right_;
};

}  // namespace

Tensor real(const Tensor& tensor) {
  return as_operation(
      "real", [&] { return if_complex(tensor, [](auto z) { return z.real(); }, unchanged); });
}

Tensor imag(const Tensor& tensor) {
  const auto zeros = [](const Array& values) {
    return Buffer::zeroed(values.dtype(), values.size()).array();
  };
  return as_operation("imag",
                      [&] { return if_complex(tensor, [](auto z) { return z.imag(); }, zeros); });
}

Tensor conj(const Tensor& tensor) {
  return as_operation(
      "conj", [&] { return if_complex(tensor, [](auto z) { return std::conj(z); }, unchanged); });
}

Tensor angle(const Tensor& tensor) {
  return as_operation("angle", [&] {
    const Dtype given = tensor.dtype();
    if (is_complex(given)) return if_complex(tensor, [](auto z) { return std::arg(z); }, unchanged);
    const auto of_real = [](double x) {
      return is_nan(x) ? x : std::numbers::pi * std::signbit(x);
    };
    // As in NumPy, an integer gives the narrowest float that holds it, and a boolean gives float64.
    return astype(cellwise<double>(of_real, {tensor}),
                  given == Dtype::bool_ ? Dtype::float64 : input_dtype(Unary::sqrt, given));
  });
}

Tensor clip(const Tensor& tensor, const std::optional<Operand>& min,
            const std::optional<Operand>& max) {
  return as_operation("clip", [&] {
    const Dtype dtype =
        result_dtype(std::array{Operand(tensor), min.value_or(false), max.value_or(false)});
    const std::optional<Operand> low = limit_of(min, dtype, true);
    const std::optional<Operand> high = limit_of(max, dtype, false);
    if (!low && !high)
      return apply_function([](const auto& values) { return values[0]; },
                            std::array{Operand(tensor)});
    if (!high) return maximum(tensor, *low);
    if (!low) return minimum(tensor, *high);
    // Apply one limit at a time, so that a column and a row of limits are not evaluated in every
    // pair. A GPU has no loop for both limits.
    if (shape_of_operand(*low) != shape_of_operand(*high) || is_on_gpu(tensor))
      return minimum(maximum(astype(tensor, dtype), *low), *high);
    const backend::BinaryKernel raise(Binary::maximum, dtype, dtype);
    const backend::BinaryKernel lower(Binary::minimum, dtype, dtype);
    const auto limit = [&](const void* const* values, void* results, std::int64_t count) {
      raise.loop(values[0], values[1], results, count);
      lower.loop(results, values[2], results, count);
    };
    return detail::elemwise("clip", limit, {tensor, *low, *high}, {dtype, dtype, dtype}, dtype, {});
  });
}

Tensor round(const Tensor& tensor, int decimals) {
  return as_operation("round", [&] {
    return visit_dtype(tensor.dtype(), [&]<class T>() {
      if constexpr (std::same_as<T, bool>) {
        return rounded<Float16>(tensor, decimals);
      } else if constexpr (std::integral<T>) {
        return decimals >= 0 ? real(tensor)
                             : astype(rounded<double>(tensor, decimals), tensor.dtype());
      } else {
        return rounded<T>(tensor, decimals);
      }
    });
  });
}

Tensor nan_to_num(const Tensor& tensor, const NanToNumOptions& options) {
  return as_operation("nan_to_num", [&] {
    return visit_dtype(tensor.dtype(), [&]<class T>() {
      if constexpr (std::integral<T>) {
        return real(tensor);
      } else {
        using Real = Part<T>;
        const auto replaced = [](T value, Real nan, Real above, Real below) {
          return on_parts(value, [=](Real part) {
            if (is_finite(part)) return part;
            if (is_nan(part)) return nan;
            return is_less(part, Real{}) ? below : above;
          });
        };
        const auto greatest = greatest_finite(dtype_of<Real>).template as<double>();
        return cellwise<T, Real, Real, Real>(
            replaced, {tensor, options.nan, options.posinf.value_or(greatest),
                       options.neginf.value_or(-greatest)});
      }
    });
  });
}

Tensor isclose(const Operand& a, const Operand& b, const Tolerance& tolerance) {
  return as_operation("isclose", [&] {
    const Dtype dtype = average_dtype(result_dtype(std::array{a, b}));
    if (is_complex(dtype)) return close_cells<ComplexDouble>(a, b, tolerance);
    return dtype == Dtype::float64 ? close_cells<double>(a, b, tolerance)
                                   : close_cells<float>(a, b, tolerance);
  });
}

Tensor interp(const Tensor& x, ArrayView xp, ArrayView fp, const InterpOptions& options) {
  return as_operation("interp", [&] {
    if (xp.size() != fp.size() || xp.size() == 0) {
      throw InvalidArgument("there are ", xp.size(), " points and ", fp.size(),
                            " values; give one value for each point, and at least one point");
    }
    if (is_complex(x.dtype()) || is_complex(xp.dtype())) throw WrongType("x and xp must be real");
    if (options.period == 0) throw InvalidArgument("the period must not be zero");
    const auto through = [&](const auto& curve) { return cellwise<double>(std::cref(curve), {x}); };
    return is_complex(fp.dtype()) ? through(Curve<ComplexDouble>(xp, fp, options))
                                  : through(Curve<double>(xp, fp, options));
  });
}

}  // namespace fibril
