#include "ops/ranked_product.h"

#include <fibril/join.h>
#include <fibril/layout.h>
#include <fibril/reduce.h>
#include <fibril/stored.h>

#include <cmath>
#include <limits>

#include "backend/backend.h"
#include "backend/ranking.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/move.h"
#include "ops/relayout.h"
#include "ops/result_format.h"
#include "plan/kernels.h"

namespace fibril {
namespace {

/// The tensor without blocks or padding, and with its levels in the order of its axes.
Tensor by_rows(const Tensor& tensor) {
  const Layout& layout = layout_of(tensor);
  if (leads_with(layout, all_axes(tensor.ndim())) && !layout.is_structured()) return tensor;
  const bool suits_csr = tensor.ndim() == 2 && is_worth_a_table(tensor.shape()[0], tensor.nnz());
  return asformat(tensor, suits_csr ? Format("csr") : Format());
}

bool has_zero_fill(const Tensor& tensor) {
  return has_fill(tensor, 0) || stores_every_cell(tensor);
}

/// A product of two batches of matrices. Both operands have the product's rank.
struct Factors {
  Tensor a;
  Tensor b;
  Shape shape;
  std::optional<Tensor> selected{};  ///< Stores the only cells that may be kept.
  std::optional<Tensor> excluded{};  ///< Stores the cells that must not be kept.

  /// The part of the product at some slices of an axis other than the last.
  Factors band(int axis, Range slices) const {
    const auto cut = [&](const Tensor& tensor) {
      return tensor.shape()[axis] == 1 ? tensor
                                       : slice_along(tensor, axis, {slices.begin, slices.end});
    };
    const auto cut_mask = [&](const std::optional<Tensor>& mask) {
      return mask ? std::optional(cut(*mask)) : mask;
    };
    return {cut(a), axis < a.ndim() - 2 ? cut(b) : b, with_extent(shape, axis, slices.size()),
            cut_mask(selected), cut_mask(excluded)};
  }
};

/// `a` may be a vector, but `b` may not.
Factors factors_of(const Tensor& a, const Tensor& b, const Shape& shape,
                   const std::optional<Tensor>& given_mask) {
  const int rank = std::max(a.ndim(), b.ndim());
  Factors factors{with_rank(a, rank), with_rank(b, rank), shape};
  if (a.ndim() == 1) factors.shape.insert(factors.shape.end() - 1, 1);
  if (!given_mask) return factors;
  Tensor mask =
      given_mask->shape() == factors.shape ? *given_mask : reshape(*given_mask, factors.shape);
  if (mask.dtype() != Dtype::bool_) mask = pattern(mask);
  mask = without_idle_fill(mask);
  (mask.fill_value().as<bool>() ? factors.excluded : factors.selected) =
      by_rows(relayout_pruned(mask, layout_of(mask).as_lists()));
  return factors;
}

class RankedProduct {
 public:
  RankedProduct(const RowRanking& ranking, Precision precision)
      : ranking_(ranking), precision_(precision) {}

  /// The result is stored in the order of its axes.
  Tensor of(Factors factors) const {
    if (ranking_.keep == 0 || cell_count(factors.shape) == 0)
      return zeros(factors.shape, {ranking_.dtype});
    if (!layout_of(factors.a).is_dense()) factors.a = by_rows(factors.a);
    return factors.selected || suits_dense_rows(factors) ? in_bands(factors, 0) : fused(factors);
  }

 private:
  /// Whether the product is dense, or so nearly dense that the kernels for dense operands are
  /// faster.
  static bool suits_dense_rows(const Factors& factors) {
    const auto& [a, b, shape, selected, excluded] = factors;
    if (!has_zero_fill(a) || !has_zero_fill(b)) return true;
    const std::optional<std::int64_t> rows = cell_count(std::span(a.shape()).first(a.ndim() - 1));
    return (stores_every_cell(b) && rows && *rows <= a.nnz()) ||
           (stores_every_cell(a) && shape.back() <= b.nnz());
  }

  static Layout rows_layout(const Shape& shape, std::int64_t entries) {
    return {shape,
            shape.size() == 2 && is_worth_a_table(shape[0], entries) ? Format("csr") : Format()};
  }

  Tensor fused(const Factors& factors) const {
    const Shape batches =
        with_extent(factors.shape, factors.a.ndim() - 1, factors.a.shape().back());
    const Tensor a = batches == factors.a.shape()
                         ? by_rows(factors.a)
                         : broadcast_to(without_idle_fill(factors.a), batches);
    const Layout target = rows_layout(factors.shape, a.nnz());
    if (a.nnz() == 0 || factors.b.nnz() == 0) return zeros(factors.shape, {ranking_.dtype});
    if (is_worth_a_table(factors.shape.back(), factors.b.nnz())) {
      return backend::multiply_ranked(a, by_rows(factors.b), factors.excluded, ranking_, precision_,
                                      target);
    }
    // The kernel sweeps over all columns, so the empty columns of `b` are removed first.
    const auto [b, columns] = compact(factors.b, -1);
    const auto excluded = factors.excluded
                              ? std::optional(by_rows(take(*factors.excluded, columns, -1)))
                              : std::nullopt;
    const Layout narrow(with_extent(factors.shape, a.ndim() - 1, columns.size()), Format());
    const Tensor ranked =
        backend::multiply_ranked(a, by_rows(b), excluded, ranking_, precision_, narrow);
    std::vector<Array> cells = ranked.coords();
    cells.back() = backend::pick(columns, backend::as_dtype(cells.back(), Dtype::int64));
    return backend::from_columns(std::move(cells), ranked.data(), target, ranked.fill_value());
  }

  /// Multiplies and ranks a few rows at a time. The axes before `axis` are cut already.
  Tensor in_bands(const Factors& factors, int axis) const {
    constexpr std::int64_t most_cells = 1 << 20;
    const Shape& shape = factors.shape;
    const std::int64_t cells =
        factors.selected ? factors.selected->nnz()
                         : cell_count(shape).value_or(std::numeric_limits<std::int64_t>::max());
    if (cells <= most_cells || axis + 1 == std::ssize(shape))
      return factors.selected ? at_selected_cells(factors) : at_every_cell(factors);
    if (shape[axis] == 1) return in_bands(factors, axis + 1);
    const std::int64_t step = std::max<std::int64_t>(shape[axis] / ceil_div(cells, most_cells), 1);
    std::vector<Tensor> bands;
    for (Range slices; slices.end < shape[axis]; slices.begin = slices.end) {
      slices.end += std::min(step, shape[axis] - slices.end);
      bands.push_back(in_bands(factors.band(axis, slices), axis));
    }
    return concatenate(bands, axis);
  }

  Tensor at_every_cell(const Factors& factors) const {
    const Array cells = row_major_cells(matmul(factors.a, factors.b, {"dense", precision_}));
    return backend::rank_rows(cells, factors.excluded, ranking_,
                              rows_layout(factors.shape, cells.size()));
  }

  Tensor at_selected_cells(const Factors& factors) const {
    Tensor product = matmul(factors.a, factors.b, {Format(), precision_, factors.selected});
    if (ranking_.threshold) {
      const Tensor entries = dense_tensor(product.data(), {product.nnz()}, product.fill_value());
      product = backend::keep_flagged(product, to_dense(entries >= *ranking_.threshold));
    }
    return keep_largest(product, ranking_.keep, -1);
  }

  RowRanking ranking_;
  Precision precision_;
};

RowRanking checked_ranking(Dtype dtype, const ProductOptions& options) {
  RowRanking ranking{dtype, options.keep.value_or(std::numeric_limits<std::int64_t>::max()),
                     options.threshold};
  if (is_complex(dtype))
    throw InvalidArgument(
        "complex numbers have no order, so keep and threshold need real operands");
  if (ranking.keep < 0)
    throw InvalidArgument("cannot keep ", ranking.keep, " cells; give 0 or more");
  if (!ranking.threshold) return ranking;
  if (std::isnan(*ranking.threshold))
    throw InvalidArgument("the threshold must be a number, not NaN");
  const auto is_out_of_reach = [&]<class T>() {
    return std::ceil(*ranking.threshold) >= std::ldexp(1.0, std::numeric_limits<T>::digits);
  };
  if (is_integer(dtype) && visit_integer(dtype, is_out_of_reach)) ranking.keep = 0;
  return ranking;
}

}  // namespace

Tensor ranked_product(const Tensor& a, const Tensor& b, const Shape& shape,
                      const ProductOptions& options) {
  if (is_on_gpu(a) || is_on_gpu(b)) refuse_on_gpu("a product with keep or threshold");
  if (shape.empty())
    throw InvalidArgument("the product of two vectors is one number, and has no row to rank");
  const RankedProduct product(checked_ranking(promote(a.dtype(), b.dtype()), options),
                              options.precision);
  // If `b` is a vector, the result's last axis runs over the rows of `a`.
  const Tensor ranked =
      product.of(b.ndim() > 1 ? factors_of(a, b, shape, options.mask)
                              : factors_of(b, swapaxes(a, -1, -2), shape, options.mask));
  if (options.format) return relayout(ranked, {shape, *options.format});
  return in_compressed_format(std::array{a, b}, shape,
                              [&](const Layout& target) { return relayout(ranked, target); });
}

}  // namespace fibril
