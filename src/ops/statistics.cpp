#include <fibril/indexing.h>
#include <fibril/layout.h>
#include <fibril/products.h>
#include <fibril/statistics.h>
#include <fibril/stored.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <tuple>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"

namespace fibril {
namespace {

/// The weights, rearranged to have the tensor's rank and to broadcast against it.
Tensor lined_up(const Tensor& weights, const Shape& shape, const Axes& axes) {
  if (weights.shape() == shape) return weights;
  if (weights.shape() != items_at(shape, axes)) {
    throw InvalidArgument("weights of shape ", weights.shape(), " do not fit axes ", axes, " of ",
                          shape);
  }
  Axes ascending = axes;
  std::ranges::sort(ascending);
  return expand_dims(transpose(weights, places_of(ascending, axes)),
                     other_axes(axes, static_cast<int>(shape.size())));
}

/// One weight for each observation, or nullopt if every observation counts once.
using Weights = std::optional<std::vector<double>>;

template <class T>
T conjugate(T value) {
  if constexpr (Complex<T>) return std::conj(value);
  return value;
}

template <class T>
std::vector<T> cells_of(const Tensor& tensor) {
  const auto cells = to_dense(astype(tensor, dtype_of<T>)).template as<T>();
  return {cells.begin(), cells.end()};
}

template <class T>
std::vector<T> weighted_sums(const Tensor& rows, const Weights& weights) {
  return cells_of<T>(
      weights ? matmul(rows, view(weights->data(), {rows.shape()[1]}), {.format = "dense"})
              : sum(rows, 1));
}

double total_of(const std::vector<double>& weights) {
  return std::reduce(weights.begin(), weights.end());
}

/// The observations whose weights pass a test, and those weights.
template <class Test>
std::pair<Tensor, Weights> observations_if(const Tensor& rows, const std::vector<double>& weights,
                                           Test test) {
  std::vector<std::int64_t> places;
  std::vector<double> own;
  for (std::int64_t k = 0; k < std::ssize(weights); ++k) {
    if (!test(weights[k])) continue;
    places.push_back(k);
    own.push_back(weights[k]);
  }
  return {take(rows, places, 1), own};
}

/// The weighted means of some rows, and the weighted sums of products of deviations from the means.
template <class T>
struct RowMoments {
  /// Each row is first shifted so that its mean is small compared with its spread. The shift
  /// changes no deviation. If most of a row's weight is on unstored cells, shifting by the fill is
  /// enough, and keeps the row sparse.
  RowMoments(const Tensor& rows, const Weights& weights) {
    const auto [count, observations] = std::pair(rows.shape()[0], rows.shape()[1]);
    total = weights ? total_of(*weights) : static_cast<double>(observations);
    const std::vector<double> stored = weighted_sums<double>(pattern(rows), weights);
    const auto is_crowded = [&](double weight) { return weight > total / 2; };
    if (weights && std::ranges::count_if(stored, is_crowded) * observations >
                       (4 * rows.nnz()) + observations) {
      merge_halves(rows, *weights);
      return;
    }
    means = weighted_sums<T>(rows, weights);
    for (std::int64_t i = 0; i < count; ++i) {
      means[i] = is_crowded(stored[i]) ? means[i] / total : rows.fill_value().as<T>();
    }
    const Tensor near =
        asformat(refill(rows - view(means.data(), {count, 1}), T{}), Format(), {.prune = true});
    const Tensor scaled = weights ? near * view(weights->data(), {observations}) : near;
    products = to_dense(matmul(scaled, transpose(conj(near))));
    const std::vector<T> sums = weighted_sums<T>(near, weights);
    update([&](std::int64_t i, std::int64_t j, T& cell) {
      cell -= sums[i] * conjugate(sums[j] / total);
    });
    for (std::int64_t i = 0; i < count; ++i) means[i] += sums[i] / total;
  }

  /// Calls `change(row, column, cell)` on each of the products.
  template <class Change>
  void update(Change change) const {
    const std::int64_t count = std::ssize(means);
    Parts(count, threads_for(count * count))
        .run([&, cells = static_cast<T*>(writable(products).data())](int, Range rows) {
          for (std::int64_t i = rows.begin; i < rows.end; ++i) {
            for (std::int64_t j = 0; j < count; ++j) change(i, j, cells[(i * count) + j]);
          }
        });
  }

  /// If a few observations have most of the weight, shifting the rows that store them would make
  /// those rows dense. So the moments of the heavy and of the light observations are computed
  /// separately, and merged by the formula of Chan, Golub and LeVeque.
  void merge_halves(const Tensor& rows, const std::vector<double>& weights) {
    const auto [least, most] = std::ranges::minmax(weights);
    const auto is_heavy = [middle = std::sqrt(least) * std::sqrt(most)](double weight) {
      return weight > middle;
    };
    const auto heavy = std::make_from_tuple<RowMoments>(observations_if(rows, weights, is_heavy));
    const auto light =
        std::make_from_tuple<RowMoments>(observations_if(rows, weights, std::not_fn(is_heavy)));
    const auto gap = [&](std::int64_t i) { return light.means[i] - heavy.means[i]; };
    const double share = light.total / total;
    means = heavy.means;
    products = heavy.products;
    update([&, others = elements<T>(light.products)](std::int64_t i, std::int64_t j, T& cell) {
      cell +=
          others[(i * std::ssize(means)) + j] + (gap(i) * conjugate(gap(j)) * heavy.total * share);
    });
    for (std::int64_t i = 0; i < std::ssize(means); ++i) means[i] += gap(i) * share;
  }

  double total;
  std::vector<T> means;
  Array products;
};

Weights checked_weights(const std::optional<ArrayView>& given, std::int64_t observations) {
  if (!given) return std::nullopt;
  const auto weights = backend::cast_array(*given, Dtype::float64).as<double>();
  if (given->size() != observations ||
      std::ranges::any_of(weights, [](double weight) { return weight < 0; })) {
    throw InvalidArgument(observations, " observations need one weight each, and none below zero");
  }
  return std::vector(weights.begin(), weights.end());
}

template <class T>
RowMoments<T> covariances(Tensor rows, const CovarianceOptions& options) {
  const auto [count, observations] = std::pair(rows.shape()[0], rows.shape()[1]);
  require_memory(Natural(count) * count * (3 * sizeof(T)), "the result");
  // A row with a NaN or an infinity has no covariance, so it may as well be empty.
  rows = astype(rows, dtype_of<T>);
  const auto are_finite = to_dense(all(isfinite(rows), 1)).template as<bool>();
  if (!is_finite(rows.fill_value().as<T>())) rows = with_fill(rows, 0);
  if (std::ranges::count(are_finite, false) > 0)
    rows = where(view(are_finite.data(), {count, 1}), rows, rows.fill_value());

  const Weights importances = checked_weights(options.aweights, observations);
  Weights weights = checked_weights(options.fweights, observations);
  double lost = options.ddof;
  if (importances) {
    if (!weights) weights.emplace(observations, 1);
    std::ranges::transform(*weights, *importances, weights->begin(), std::multiplies());
    lost *= std::transform_reduce(weights->begin(), weights->end(), importances->begin(), 0.0) /
            total_of(*weights);
  }
  if (weights)
    std::tie(rows, weights) =
        observations_if(rows, *weights, [](double weight) { return weight > 0; });

  const RowMoments<T> moments(rows, weights);
  moments.update(
      [&, freedom = std::max(moments.total - lost, 0.0)](std::int64_t i, std::int64_t j, T& cell) {
        cell = are_finite[i] && are_finite[j] ? cell / freedom
                                              : std::numeric_limits<double>::quiet_NaN();
      });
  return moments;
}

template <class T>
void scale_to_correlations(const RowMoments<T>& moments) {
  const std::int64_t count = std::ssize(moments.means);
  std::vector<double> spreads;
  for (std::int64_t i = 0; i < count; ++i)
    spreads.push_back(std::sqrt(std::real(elements<T>(moments.products)[i * (count + 1)])));
  const auto limited = [](double part) {
    return std::clamp(part, -1.0, 1.0);
  };  // Rounding may push a correlation outside [-1, 1].
  moments.update([&](std::int64_t i, std::int64_t j, T& cell) {
    const T share = cell / spreads[i] / spreads[j];
    cell = cast<T>(ComplexDouble(limited(std::real(share)), limited(std::imag(share))));
  });
}

Tensor pairs_of_variables(const Tensor& observations, const CovarianceOptions& options,
                          bool correlates) {
  if (observations.ndim() > 2) {
    throw InvalidArgument("the observations must be a matrix, not of shape ", observations.shape());
  }
  const Tensor rows = with_rank(options.rowvar ? observations : transpose(observations), 2);
  const auto finish = [&]<class T>(const RowMoments<T>& moments) {
    if (correlates) scale_to_correlations(moments);
    return dense_tensor(moments.products, {rows.shape()[0], rows.shape()[0]}, T{});
  };
  return is_complex(rows.dtype()) ? finish(covariances<ComplexDouble>(rows, options))
                                  : finish(covariances<double>(rows, options));
}

}  // namespace

Average average(const Tensor& tensor, const Tensor& weights, const AverageOptions& options) {
  return as_operation("average", [&] {
    if (!options.axes && weights.shape() != tensor.shape()) {
      throw WrongType("weights of shape ", weights.shape(), ", not ", tensor.shape(),
                      ", need an axis");
    }
    const Axes axes = reduced_axes(tensor, options.axes);
    const Dtype dtype = promote(average_dtype(tensor.dtype()), weights.dtype());
    const Tensor masses = astype(lined_up(weights, tensor.shape(), axes), dtype);
    const Tensor total = sum(masses, {axes, options.keepdims});
    if (!all(total).item<bool>()) throw ZeroDivision("the weights sum to zero");
    return Average{sum(astype(tensor, dtype) * masses, {axes, options.keepdims}) / total, total};
  });
}

Tensor cov(const Tensor& observations, const CovarianceOptions& options) {
  return as_operation("cov", [&] { return pairs_of_variables(observations, options, false); });
}

Tensor corrcoef(const Tensor& observations, const CovarianceOptions& options) {
  return as_operation("corrcoef", [&] { return pairs_of_variables(observations, options, true); });
}

}  // namespace fibril
