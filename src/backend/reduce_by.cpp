#include "backend/backend.h"
#include "core/shape.h"
#include "cpu/kernels/combine.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

/// The fibers with each inner coordinate replaced by its key. Coordinates may then repeat.
fibers::Fibers with_inner_keys(const fibers::Fibers& source, const Array& keys,
                               std::int64_t extent) {
  const Array table = cpu::as_dtype(keys, Dtype::int32);
  const Buffer inner(Dtype::int32, source.entries());
  for_each_part(inner.size(), [&, old = source.narrow_pattern().inner](Range part) {
    std::transform(
        old + part.begin, old + part.end, inner.data<fibers::Index32>() + part.begin,
        [key = elements<fibers::Index32>(table)](fibers::Index32 at) { return key[at]; });
  });
  return {source.starts, inner.array(), source.values, extent};
}

/// For each old fiber, the new one that it goes to, given the keys of an outer level.
Array owners_by_keys(Array keys, int level, std::span<const std::int64_t> sizes) {
  const std::int64_t before = *cell_count(sizes.first(level));
  const std::int64_t after = *cell_count(sizes.subspan(level + 1, sizes.size() - level - 2));
  if (before > 1) keys = cpu::ravel_grid(cpu::iota(before), keys, sizes[level]);
  return after > 1 ? cpu::ravel_grid(keys, cpu::iota(after), after) : keys;
}

std::optional<Tensor> reduce_fibers_by(const Tensor& tensor, int axis, const Array& keys,
                                       const FoldOptions& options, Dtype dtype,
                                       const Shape& shape) {
  const Layout& layout = layout_of(tensor);
  const Layout target(shape, unpinned_format(tensor));
  const std::optional<std::int64_t> count = fiber_count(target);
  if (!has_narrow_table(layout, tensor.nnz()) || !fits_32_bits(target, 0) ||
      !is_worth_a_table(*count, tensor.nnz() + *fiber_count(layout))) {
    return std::nullopt;
  }
  const auto fold = cpu::make_fold(options);
  const fibers::Fibers source = fibers::narrowed(fibers::fibers_of(tensor));
  const std::span sizes(target.level_sizes());
  const int level = target.level_of(axis, AxisPart::whole);
  const bool is_inner = level == target.rank() - 1;
  const fibers::Fibers folded = fibers::combine(
      is_inner ? with_inner_keys(source, keys, sizes.back()) : source,
      is_inner ? cpu::iota(*count) : owners_by_keys(keys, level, sizes), *count, *fold, dtype);
  return fibers::tensor_of(folded, target, cpu::result_of_nothing(*fold, dtype));
}

}  // namespace

Tensor split_by_keys(const Tensor& tensor, int axis, const Array& keys, std::int64_t extent) {
  std::vector<Array> columns = tensor.coords();
  columns.push_back(columns[axis]);
  columns[axis] = cpu::pick(keys, cpu::as_dtype(columns[axis], Dtype::int64));
  Shape shape = joined(tensor.shape(), {keys.size()});
  shape[axis] = extent;
  return from_columns(columns, tensor.data(), {shape, Format()}, tensor.fill_value());
}

Tensor reduce_by(const Tensor& tensor, int axis, const Array& keys, Reduction reduction,
                 Dtype dtype, Layout target) {
  const FoldOptions options{reduction, keys.size() + 1ULL, tensor.fill_value()};
  std::optional<Tensor> result =
      reduce_fibers_by(tensor, axis, keys, options, dtype, target.shape());
  if (!result) {
    result = reduce(split_by_keys(tensor, axis, keys, target.shape()[axis]),
                    all_axes(tensor.ndim()), options, dtype);
  }
  return change_layout(*result, std::move(target), Order::row_major, false);
}

}  // namespace fibril::backend
