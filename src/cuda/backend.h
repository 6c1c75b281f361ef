// The interface that src/backend calls for tensors on a GPU. Each function mirrors the function of
// the same name in backend/backend.h or backend/arrays.h. The functions queue their work, which is
// waited for when the outermost operation ends.
#pragma once

#include <fibril/create.h>
#include <fibril/device.h>

#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "backend/dense_product.h"
#include "backend/sampling.h"
#include "core/errors.h"
#include "core/tensor.h"
#include "cpu/kernels/number_types.h"
#include "functions/elementwise.h"
#include "functions/reduction.h"
#include "plan/layout_plan.h"
#include "plan/region.h"
#include "plan/summation.h"

namespace fibril::cuda {

using DeviceError = Failed<std::runtime_error>;

// Devices and streams

/// A cudaStream_t.
inline thread_local void* current_stream = nullptr;
inline thread_local Completion current_completion = Completion::waits;

/// The reason that no GPU can be used, or nothing if one can.
std::optional<std::string> why_unavailable();

/// The number of the GPU that can read an address. Throws if none can.
int gpu_at(const void* address);

/// Makes the current stream wait for the work queued in `stream`, which belongs to that GPU. The
/// host does not block.
void follow_stream(void* stream, int gpu);

/// Copies an array to a GPU: by default the operation's GPU, or else the thread's current GPU.
Array upload(const Array& array, std::optional<int> gpu = {});
Array download(const Array& array);
Scalar fetch(ArrayView array, std::int64_t index);

// Arrays. An operand that is on the CPU must have one element, which is broadcast.

Array cast_array(ArrayView from, Dtype dtype);
Array allocate_on(int gpu, Dtype dtype, const Natural& size);
Array filled(const Scalar& value, std::int64_t size, int gpu);
Array iota(std::int64_t count, std::int64_t first, int gpu);
Array pick(const Array& from, const Array& index);
std::vector<Array> unravel(const Array& positions, const Shape& shape);
Array where_true(const Array& flags);
Array wrap_indices(ArrayView indices, std::int64_t extent, int axis);
std::uint64_t upper_bound_of(ArrayView integers);
std::int64_t count_equal(const Array& values, const Scalar& value);
bool is_uniform(const Array& values);

Array evaluate(Unary function, const Array& values);
Array evaluate(const BinaryDtypes& function, const Array& left, const Array& right);
Array select(const Array& condition, const Array& x, const Array& y, Dtype dtype);

// Assembly and layout

/// The values are cast to the fill's dtype, here and in `from_dense`.
Tensor build(std::span<const ArrayView> coords, ArrayView values, const Layout& target,
             const Scalar& fill, Duplicates duplicates);
Tensor from_dense(ArrayView cells, const Layout& source, const Layout& target, const Scalar& fill);

/// The arrays' lengths are already checked.
Tensor from_levels(const Layout& layout, std::span<const LevelViews> given, ArrayView values,
                   const Scalar& fill);

Tensor change_layout(const Tensor& source, const LayoutPlan& plan, const Layout& target,
                     bool prune);
void to_dense(const Tensor& tensor, MutableArrayView out);
Array to_dense(const Tensor& tensor);
std::vector<Array> coords(const Tensor& tensor);
Array data(const Tensor& tensor);
Array spread_over_slots(const Tensor& tensor, const Array& values, const Scalar& fill);

// Selecting and joining

Tensor select(const Tensor& tensor, const Region& region, const Layout& target);
Tensor band(const Tensor& tensor, int rows, int columns, std::int64_t least, std::int64_t most);
Tensor broadcast(const Tensor& tensor, const Shape& shape);
Tensor place(std::span<const Tensor> pieces, std::span<const Shape> corners, const Layout& target,
             const Scalar& fill);

// Computing

Tensor cells_of_either(const Tensor& a, const Tensor& b, const Layout& layout);
Tensor cells_of_both(const Tensor& a, const Tensor& b);
Array values_at(const Tensor& operand, const std::vector<Array>& columns, std::int64_t count);
Tensor merge(const BinaryDtypes& function, const Tensor& left, const Tensor& right,
             const Layout& target, const Scalar& fill);

/// The fill is the result for a group that stores nothing.
Tensor reduce(const Tensor& tensor, const Axes& kept, const FoldOptions& options,
              const Scalar& fill);

void softmax(const Tensor& pattern, int axis, const Array& values, MutableArrayView out);
void fiber_totals(const Tensor& pattern, int axis, const Array& values, MutableArrayView out);

/// The values, each divided by the norm of order 1 or 2 of its fiber along the last level. Returns
/// nothing if the values are so large or so small that they must be scaled first. The norms may
/// round differently from the CPU's.
std::optional<Array> normalize(const Tensor& tensor, int order);

// Products

/// The operands of `fibers::gather_rows`, or of `fibers::scatter_rows` if `shares` is set.
struct RowProduct {
  /// The tensor's values, cast to `types.value`, which is also the dtype of `cells`.
  Array values;
  Array cells;
  std::int64_t width;
  fibers::NumberTypes types;
  std::optional<int> shares;
};

void multiply_rows(const Tensor& tensor, const RowProduct& product, const Destination& result);

/// The tensor's axis for each coordinate column of the product. The first `naming_rows` of these
/// axes select a row of the result.
struct ProductAxes {
  Axes columns;
  int naming_rows;
};

Array multiply_dense(const Tensor& tensor, const ProductAxes& axes, const DenseProduct& product,
                     Summation summation);

/// Like `multiply_dense`, but returns only the rows that some entry reaches, and ignores
/// `product.rows`.
ListedRows multiply_listed_rows(const Tensor& tensor, const ProductAxes& axes,
                                const DenseProduct& product);

Array sample_dense(const Tensor& mask, std::span<const SampledOperand> operands, Dtype sum,
                   Dtype result);

/// cells = alpha * sums + beta * cells. The sums are wide, or float32.
void write_sums(const Array& sums, const Destination& result);

}  // namespace fibril::cuda
