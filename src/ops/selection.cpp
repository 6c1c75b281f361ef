#include "ops/selection.h"

#include <fibril/layout.h>
#include <fibril/stored.h>

#include <cmath>
#include <limits>

#include "core/errors.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/apply.h"
#include "ops/cellwise.h"
#include "ops/fill.h"
#include "ops/ragged.h"

namespace fibril {
namespace {

/// Checks the mask of `where=`, and gives it the rank of `shape`, to which it must broadcast.
Tensor checked_mask(const std::optional<Tensor>& given, const Shape& shape) {
  const Tensor mask = given ? *given : full({}, true);
  if (mask.dtype() != Dtype::bool_)
    throw WrongType("where must be boolean, not ", mask.dtype(), "; compare it with 0");
  if (broadcast_shapes(mask.shape(), shape) != shape) {
    throw InvalidArgument("where has shape ", mask.shape(), ", which is larger than ", shape);
  }
  return with_rank(mask, static_cast<int>(shape.size()));
}

/// Reductions over the cells that a mask selects. The results keep the reduced axes, with extent 1.
class MaskedReduction {
 public:
  MaskedReduction(const Tensor& tensor, const VarianceOptions& options)
      : tensor_(tensor), options_(options), axes_(reduced_axes(tensor, options.axes)) {
    const Tensor mask = checked_mask(options.where, tensor.shape());
    entries_ = pattern(tensor) & mask;
    selected_ = count(mask);
    stored_ = count(entries_);
    if (!options.skip_nan || !is_inexact(tensor.dtype())) return;
    entries_ = entries_ & ~isnan(tensor);
    const Tensor numbers = count(entries_);
    selected_ = isnan(fill_of(tensor)).item<bool>() ? numbers : selected_ - (stored_ - numbers);
    stored_ = numbers;
  }

  const Axes& axes() const { return axes_; }

  Tensor total(Dtype wide) const {
    const Tensor values = astype(tensor_, wide);
    Tensor of_entries = sum(chosen(values, zero_of(wide)), {axes_, true, wide});
    if (has_fill(values, 0)) return of_entries;
    const Array fill = array_of(values.fill_value());
    return with_unstored(of_entries, [&](const Array& own, const Array& unstored) {
      return compute(
          Binary::add, own,
          compute(Binary::multiply, fill, backend::as_dtype(unstored, real_dtype(wide))));
    });
  }

  /// Entries and fills are multiplied together, so that neither overflows alone.
  Tensor product(Dtype wide) const {
    const Tensor values = astype(tensor_, wide);
    const Tensor others =
        asformat(refill(pattern(values) & ~entries_, false), Format(), {.prune = true});
    const Axes kept = other_axes(axes_, tensor_.ndim());
    const Tensor cells =
        squeeze(astype(minimum(selected_, std::int64_t{1} << 62), Dtype::int64), axes_);
    const Tensor ordered = transpose(backend::erase(values, others), joined(kept, axes_));
    return expand_dims(
        reduce_ragged(ordered, static_cast<int>(kept.size()), cells, Reduction::prod, wide), axes_);
  }

  Tensor extreme(bool is_least, const Scalar& initial) const {
    const Dtype dtype = initial.dtype();
    const auto better = [&](const Array& a, const Array& b) {
      Array best = compute(is_least ? Binary::minimum : Binary::maximum, a, b);
      if (!options_.skip_nan) return best;
      const auto unless_nan = [&](const Array& tested, const Array& usual, const Array& otherwise) {
        return backend::select(compute(Binary::equal, tested, tested), usual, otherwise, dtype);
      };
      return unless_nan(a, unless_nan(b, best, a), b);
    };
    if (cell_count(tensor_.shape()) == 0) return full(stored_.shape(), initial);
    const Tensor values = astype(tensor_, dtype);
    const ReduceOptions along{axes_, true, dtype, options_.skip_nan};
    const Tensor entries = chosen(values, initial);
    const Tensor of_entries =
        apply_function([&](const auto& own) { return better(own[0], array_of(initial)); },
                       std::array{Operand(is_least ? min(entries, along) : max(entries, along))});
    return with_unstored(of_entries, [&](const Array& own, const Array&) {
      return better(own, array_of(values.fill_value()));
    });
  }

  Tensor mean() const { return total(promote(tensor_.dtype(), Dtype::float64)) / selected_; }

  template <class T>
  Tensor variance() const {
    const Tensor means = mean();
    const auto square = [](bool is_chosen, T value, T middle) {
      return is_chosen ? std::norm(value - middle) : 0;
    };
    const Tensor squares =
        sum(cellwise<bool, T, T>(square, {entries_, tensor_, means}), {axes_, true});
    const Tensor unstored_share =
        with_counts(means, [&](const Array& middles, const Array& unstored) {
          const Array gaps = backend::evaluate(
              Unary::abs, compute(Binary::subtract, middles, array_of(tensor_.fill_value())));
          const Array terms =
              compute(Binary::multiply, compute(Binary::multiply, gaps, gaps), unstored);
          return backend::select(unstored, terms, array_of(0.0), Dtype::float64);
        });
    const auto spread = [ddof = options_.ddof, skip_nan = options_.skip_nan](
                            double own, double more, double cells) {
      const double freedom = std::max(cells - ddof, 0.0);
      return skip_nan && freedom == 0 ? std::numeric_limits<double>::quiet_NaN()
                                      : (own + more) / freedom;
    };
    return cellwise<double, double, double>(spread, {squares, unstored_share, selected_});
  }

 private:
  /// The number of cells that a mask selects for each result. The dtype is int64, or float64 if
  /// int64 might overflow.
  Tensor count(const Tensor& mask) const {
    const Dtype dtype =
        cell_count(items_at(tensor_.shape(), axes_)) ? Dtype::int64 : Dtype::float64;
    Tensor counts = sum(mask, {axes_, true, dtype});
    for (const int axis : axes_) {
      if (mask.shape()[axis] != tensor_.shape()[axis]) counts *= tensor_.shape()[axis];
    }
    return counts;
  }

  /// The selected entries, and everywhere else a value that changes no result.
  Tensor chosen(const Tensor& values, const Scalar& neutral) const {
    const bool are_all_chosen = sum(stored_).item<double>() == static_cast<double>(values.nnz());
    return are_all_chosen ? with_fill(values, neutral) : where(entries_, values, neutral);
  }

  /// Applies `function(results, counts)`, where `counts` is the number of selected cells of each
  /// result that are not stored.
  Tensor with_counts(const Tensor& results,
                     FunctionRef<Array(const Array&, const Array&)> function) const {
    return apply_function(
        [&](const auto& values) {
          return function(values[0], compute(Binary::subtract, values[1], values[2]));
        },
        std::array<Operand, 3>{results, selected_, stored_});
  }

  /// Like `with_counts`, but leaves a result unchanged if all of its selected cells are stored.
  Tensor with_unstored(const Tensor& results,
                       FunctionRef<Array(const Array&, const Array&)> combine) const {
    return with_counts(results, [&](const Array& own, const Array& unstored) {
      return backend::select(unstored, combine(own, unstored), own, own.dtype());
    });
  }

  const Tensor& tensor_;
  const VarianceOptions& options_;
  Axes axes_;
  Tensor entries_;   // True at the entries that take part.
  Tensor selected_;  // How many cells take part in each result.
  Tensor stored_;    // How many of the cells that take part are entries.
};

Tensor results_of(const MaskedReduction& masked, Reduction reduction, Dtype source, Dtype dtype,
                  const std::optional<Scalar>& initial) {
  const Dtype wide = is_inexact(dtype) ? wide_dtype(dtype) : dtype;
  const auto start = [&](int usual) {
    return initial ? initial->to(dtype) : Scalar(usual).to(dtype);
  };
  switch (reduction) {
    case Reduction::any: return masked.extreme(false, start(0));
    case Reduction::count:
    case Reduction::sum: return initial ? masked.total(wide) + start(0) : masked.total(wide);
    case Reduction::prod:
      if (dtype == Dtype::bool_) return masked.extreme(true, start(1));
      return initial ? masked.product(wide) * start(1) : masked.product(wide);
    case Reduction::min:
    case Reduction::max:
      if (!initial) throw InvalidArgument("where may select no cell, so give an initial value too");
      return masked.extreme(reduction == Reduction::min, start(0));
    case Reduction::mean:
      if (initial) throw InvalidArgument("a mean has no initial value");
      return masked.mean();
    default:
      const Tensor variances =
          is_complex(source) ? masked.variance<ComplexDouble>() : masked.variance<double>();
      return reduction == Reduction::stddev ? sqrt(variances) : variances;
  }
}

}  // namespace

Tensor reduce_selected(Reduction reduction, const Tensor& tensor, const VarianceOptions& options,
                       const std::optional<Scalar>& initial) {
  const MaskedReduction masked(tensor, options);
  const Tensor results = astype(
      results_of(masked, reduction, tensor.dtype(), *options.dtype, initial), *options.dtype);
  return asformat(options.keepdims ? results : squeeze(results, masked.axes()), Format(),
                  {.prune = true});
}

}  // namespace fibril
