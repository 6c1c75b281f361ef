// Where the fill changes no result, the back end folds only each group's entries. Otherwise the
// back end is also told how many cells each group has.
#include <fibril/create.h>
#include <fibril/elementwise.h>
#include <fibril/stored.h>

#include <limits>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "ops/along.h"
#include "ops/fill.h"
#include "ops/ragged.h"
#include "ops/relayout.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

/// The identity of a minimum if `least` is set, and otherwise of a maximum.
Scalar never_extreme(Dtype dtype, bool least) {
  if (is_inexact(dtype)) {
    const double end = std::numeric_limits<double>::infinity() * (least ? 1 : -1);
    return is_complex(dtype) ? Scalar(ComplexDouble(end, end)) : Scalar(end);
  }
  if (dtype == Dtype::bool_) return least;
  return visit_integer(dtype, [&]<class T>() {
    return Scalar(least ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min());
  });
}

class Grouping {
 public:
  Grouping(const Tensor& tensor, ArrayView keys, int axis, std::optional<std::int64_t> size)
      : tensor_(tensor), axis_(axis), keys_(checked_keys(keys)), shape_(tensor.shape()) {
    std::int64_t least = 0;
    std::int64_t last = -1;
    for (const std::int64_t key : keys_.as<std::int64_t>()) {
      least = std::min(least, key);
      last = std::max(last, key);
    }
    if (least < 0) {
      throw OutOfRange("key ", least,
                       " is negative; give the slices without a group one of their own");
    }
    shape_[axis] = size ? *size : as_extent(Natural(last + 1ULL));
    check_shape(shape_);
    if (last >= shape_[axis]) {
      throw OutOfRange("key ", last, " is out of range for a size of ", shape_[axis]);
    }
  }

  Tensor count() const { return fold(Reduction::entries, 0, Dtype::int64); }

  Tensor sum(Dtype dtype) const {
    return has_fill(tensor_, 0) ? fold(Reduction::sum, 0, dtype)
                                : fold_cells(Reduction::sum, 0, dtype);
  }

  Tensor prod(Dtype dtype) const {
    return has_fill(tensor_, 1) ? fold(Reduction::prod, 1, dtype)
                                : fold_cells(Reduction::prod, 0, dtype);
  }

  Tensor mean(Dtype dtype) const {
    if (!has_fill(tensor_, 0)) return fold_cells(Reduction::mean, 1, dtype);
    return astype(fold(Reduction::sum, 0, wide_dtype(dtype)) / sizes(1), dtype);
  }

  /// Reduces every cell of each group, stored or not. A group without slices is treated as having
  /// `if_none` slices that store nothing.
  Tensor fold_cells(Reduction reduction, std::int64_t if_none, Dtype dtype) const {
    const Tensor split = backend::split_by_keys(tensor_, axis_, keys_, shape_[axis_]);
    return reduce_ragged(split, tensor_.ndim(), sizes(if_none), reduction, dtype);
  }

  Tensor extreme(bool least) const {
    const Dtype dtype = tensor_.dtype();
    const Reduction reduction = least ? Reduction::min : Reduction::max;
    if (fill_never_wins(least)) return fold(reduction, tensor_.fill_value(), dtype);
    const Tensor stored = fold(reduction, never_extreme(dtype, least), dtype);
    const Tensor with_fills =
        least ? minimum(stored, fill_of(tensor_)) : maximum(stored, fill_of(tensor_));
    return where(equal(count(), sizes(-1)), stored, with_fills);
  }

  Layout target() const { return kept_layout({&tensor_, 1}, shape_); }

 private:
  Array checked_keys(ArrayView keys) const {
    const std::int64_t extent = tensor_.shape()[axis_];
    if (!is_integer(keys.dtype()) || keys.size() != extent) {
      throw InvalidArgument("axis ", axis_, " needs ", extent, " integer keys, not ", keys.size(),
                            " of ", keys.dtype(), "; unique's inverse numbers any labels");
    }
    return backend::cast_array(keys, Dtype::int64);
  }

  /// Whether every entry is at least as extreme as the fill. For example, a fill of zero never
  /// beats a count in a maximum.
  bool fill_never_wins(bool least) const {
    const backend::BinaryKernel in_order(Binary::less_equal, tensor_.dtype(), tensor_.dtype());
    const Array fill = backend::filled_buffer(tensor_.fill_value(), 1).array();
    const Array values = tensor_.data();
    return in_order.always_gives(true, least ? values : fill, least ? fill : values);
  }

  Tensor fold(Reduction reduction, const Scalar& neutral, Dtype dtype) const {
    const bool casts = is_inexact(dtype) && !is_inexact(tensor_.dtype());
    return backend::reduce_by(with_fill(casts ? astype(tensor_, dtype) : tensor_, neutral), axis_,
                              keys_, reduction, dtype, target());
  }

  /// The number of slices in each group, or `if_none` for an empty group, in a shape that
  /// broadcasts against the result.
  Tensor sizes(std::int64_t if_none) const {
    const std::int64_t one = 1;
    Shape shape(shape_.size(), 1);
    shape[axis_] = shape_[axis_];
    const ArrayView ones(Dtype::int64, &one, keys_.size(), 0);
    return reshape(from_coords({keys_}, ones, {shape_[axis_]}, {.fill_value = if_none}), shape);
  }

  const Tensor& tensor_;
  int axis_;
  Array keys_;
  Shape shape_;
};

Tensor aggregate(const Grouping& groups, Aggregate how, Dtype dtype) {
  const Dtype of_spread = real_dtype(average_dtype(dtype));
  switch (how) {
    case Aggregate::sum: return groups.sum(total_dtype(dtype));
    case Aggregate::prod: return groups.prod(total_dtype(dtype));
    case Aggregate::mean: return groups.mean(average_dtype(dtype));
    case Aggregate::var: return groups.fold_cells(Reduction::var, 1, of_spread);
    case Aggregate::stddev: return groups.fold_cells(Reduction::stddev, 1, of_spread);
    default: return groups.extreme(how == Aggregate::min);
  }
}

}  // namespace

Tensor reduce_by(const Tensor& tensor, ArrayView keys, int axis, const ReduceByOptions& options) {
  return as_operation("reduce_by", [&] {
    const Tensor source = without_idle_fill(tensor);
    const Grouping groups(source, keys, normalize_axis(axis, tensor.ndim()), options.size);
    if (options.how == Aggregate::count) return groups.count();
    return relayout_pruned(aggregate(groups, options.how, tensor.dtype()), groups.target());
  });
}

}  // namespace fibril
