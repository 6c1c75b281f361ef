#include <fibril/create.h>
#include <fibril/indexing.h>
#include <fibril/layout.h>
#include <fibril/order.h>

#include <limits>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/memory.h"
#include "core/shape.h"
#include "functions/search.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/relayout.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

/// The back end takes the quantiles in ascending order, and gives them in one tensor.
std::vector<Tensor> each_quantile(const Tensor& tensor, int levels, Quantiles wanted, Dtype dtype) {
  const std::span<const double> given = wanted.q;
  if (given.empty()) return {};
  std::vector<double> ascending(given.begin(), given.end());
  std::ranges::sort(ascending);
  wanted.q = ascending;
  const Tensor all = prune(astype(backend::quantiles(tensor, levels, wanted), dtype));
  std::vector<Tensor> results;
  for (const double share : given) {
    results.push_back(index(all, {std::ranges::lower_bound(ascending, share) - ascending.begin()}));
  }
  return results;
}

std::vector<Tensor> run_quantiles(const Tensor& tensor, const std::optional<Axes>& axes,
                                  bool keepdims, const Quantiles& wanted, Dtype dtype) {
  detail::require_cpu(tensor.device());
  const Axes reduced = reduced_axes(tensor, axes);
  const Axes stored = layout_of(tensor).in_level_order(other_axes(reduced, tensor.ndim()));
  std::vector<Tensor> results;
  if (cell_count(items_at(tensor.shape(), reduced)) != 0) {
    results = each_quantile(stored.empty() ? tensor : with_axes_last(tensor, reduced),
                            static_cast<int>(reduced.size()), wanted, dtype);
  } else if (is_inexact(dtype)) {
    const double nan = std::numeric_limits<double>::quiet_NaN();
    results.assign(wanted.q.size(), full(items_at(tensor.shape(), stored), nan, {dtype}));
  } else {
    throw InvalidArgument("axes ", reduced, " of shape ", tensor.shape(), " have no cells, and ",
                          dtype, " has no NaN to say so");
  }
  for (Tensor& result : results) {
    result = with_kept_axes(result, stored, tensor.shape(), keepdims);
  }
  return results;
}

}  // namespace

Tensor sort(const Tensor& tensor, const SortOptions& options) {
  return as_operation("sort", [&] {
    const Axes axis{normalize_axis(options.axis, tensor.ndim())};
    return relayout(backend::sort(with_axes_last(tensor, axis), options.descending),
                    kept_layout({&tensor, 1}, tensor.shape()));
  });
}

Tensor argsort(const Tensor& tensor, const SortOptions& options) {
  return as_operation("argsort", [&] {
    detail::require_cpu(tensor.device());
    const Axes axis{normalize_axis(options.axis, tensor.ndim())};
    const Layout target = dense_layout(tensor.shape());
    if (cell_count(tensor.shape()) == 0) return zeros(target.shape(), {Dtype::int64, "dense"});
    require_memory(Natural::product(tensor.shape()) * (16 + itemsize(tensor.dtype())),
                   cat("a place for each cell of shape ", tensor.shape()),
                   "sort and keep_largest cost only the entries");
    const Axes order = joined(other_axes(axis, tensor.ndim()), axis);
    const Tensor rows = transpose(tensor, order);
    const Array places = backend::argsort(row_major_cells(rows), rows.shape().back(),
                                          tensor.fill_value(), options.descending);
    return relayout(transpose(dense_tensor(places, rows.shape(), std::int64_t{0}), inverse(order)),
                    target);
  });
}

Tensor median(const Tensor& tensor, const MedianOptions& options) {
  return as_operation("median", [&] {
    const std::array half{0.5};
    return run_quantiles(tensor, options.axes, options.keepdims,
                         {half, QuantileMethod::linear, options.skip_nan, true},
                         average_dtype(tensor.dtype()))[0];
  });
}

std::vector<Tensor> quantile(const Tensor& tensor, const std::vector<double>& q,
                             const QuantileOptions& options) {
  return as_operation("quantile", [&] {
    if (is_complex(tensor.dtype())) {
      throw InvalidArgument("the values must be real, not ", tensor.dtype());
    }
    for (const double share : q) {
      if (share >= 0 && share <= 1) continue;
      throw InvalidArgument("q must be from 0 to 1, not ", Scalar(share));
    }
    const Dtype usual =
        is_discrete(options.method) ? tensor.dtype() : average_dtype(tensor.dtype());
    return run_quantiles(tensor, options.axes, options.keepdims,
                         {q, options.method, options.skip_nan}, options.dtype.value_or(usual));
  });
}

std::vector<Tensor> percentile(const Tensor& tensor, std::vector<double> q,
                               const QuantileOptions& options) {
  return as_operation("percentile", [&] {
    for (double& share : q) {
      if (share < 0 || share > 100 || std::isnan(share))
        throw InvalidArgument("q must be from 0 to 100, not ", Scalar(share));
      share /= 100;
    }
    return quantile(tensor, q, options);
  });
}

Tensor searchsorted(const Tensor& sorted, const Tensor& values, Side side) {
  return as_operation("searchsorted", [&] {
    if (sorted.ndim() != 1)
      throw InvalidArgument("a must be a vector, but has shape ", sorted.shape());
    return visit_ordered(promote(sorted.dtype(), values.dtype()), [&]<class T>() {
      const Tensor line = asformat(astype(sorted, dtype_of<T>), Format());
      const Elements<T> entries = line.data().as<T>();
      const auto place = [side, stored = std::span<const T>(entries),
                          fill = line.fill_value().as<T>(),
                          unstored = line.shape()[0] - line.nnz()](T value) {
        const auto precedes = [&](T other) {
          return side == Side::left ? sorts_before(other, value) : !sorts_before(value, other);
        };
        return count_leading(stored, precedes) + (precedes(fill) ? unstored : 0);
      };
      return elemwise<T>(place, {values});
    });
  });
}

}  // namespace fibril
