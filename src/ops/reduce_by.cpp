// The back end folds the entries of each group. The unstored cells are brought in afterwards.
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
#include "ops/relayout.h"

namespace fibril {
namespace {

/// The value that never wins a minimum, or a maximum.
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
    if (has_fill(tensor_, 0)) return fold(Reduction::sum, 0, dtype);
    const Dtype wide = is_inexact(dtype) ? wide_dtype(dtype) : dtype;
    const Tensor stored = fold(Reduction::sum, 0, wide);
    const Tensor fill = astype(fill_of(tensor_), wide);
    if (!has_fill(fill * 0, 0)) {  // One infinity does as much as many.
      return astype(where(equal(count(), sizes(0)), stored, stored + fill), dtype);
    }
    return astype(stored + (astype(sizes(0) - count(), wide) * fill), dtype);
  }

  Tensor prod(Dtype dtype) const {
    if (has_fill(tensor_, 1)) return fold(Reduction::prod, 1, dtype);
    if (has_fill(tensor_, 0)) {
      const Tensor stored = fold(Reduction::prod, 1, dtype);
      return where(equal(count(), sizes(0)), stored, stored * astype(fill_of(tensor_), dtype));
    }
    const Tensor whole = refill(tensor_, Scalar(1).to(tensor_.dtype()));
    return Grouping(whole, keys_, axis_, shape_[axis_]).prod(dtype);
  }

  Tensor mean(Dtype dtype) const {
    const Tensor cells = sizes(1);
    const Tensor stored = fold(Reduction::sum, 0, wide_dtype(dtype)) / cells;
    if (has_fill(tensor_, 0)) return astype(stored, dtype);
    const Tensor unstored = 1 - (count() / cells);
    return astype(where(equal(unstored, 0), stored, stored + (unstored * fill_of(tensor_))), dtype);
  }

  Tensor extreme(bool least) const {
    const Dtype dtype = tensor_.dtype();
    const Reduction reduction = least ? Reduction::min : Reduction::max;
    if (fill_never_wins(least)) return fold(reduction, tensor_.fill_value(), dtype);
    const Tensor stored = fold(reduction, never_extreme(dtype, least), dtype);
    const Tensor with_fills = (least ? minimum : maximum)(stored, fill_of(tensor_));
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

  /// Whether no entry is beyond it, as no count is below zero.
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

  /// How many slices each group has, with a stand-in for none. It broadcasts against the result.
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

}  // namespace

Tensor reduce_by(const Tensor& tensor, ArrayView keys, int axis, const ReduceByOptions& options) {
  return as_operation("reduce_by", [&] {
    const Tensor source = stores_every_cell(tensor) ? with_fill(tensor, 0) : tensor;
    const Grouping groups(source, keys, normalize_axis(axis, tensor.ndim()), options.size);
    const Layout target = groups.target();
    switch (options.how) {
      case Aggregate::count: return groups.count();
      case Aggregate::sum: return relayout_pruned(groups.sum(total_dtype(tensor.dtype())), target);
      case Aggregate::prod:
        return relayout_pruned(groups.prod(total_dtype(tensor.dtype())), target);
      case Aggregate::mean:
        return relayout_pruned(groups.mean(average_dtype(tensor.dtype())), target);
      default: return relayout_pruned(groups.extreme(options.how == Aggregate::min), target);
    }
  });
}

}  // namespace fibril
