#include "cpu/kernels/runs.h"

#include <array>

#include "cpu/kernels/fibers.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/groups.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {

Runs::Runs(const Tensor& tensor, int levels)
    : tensor_(tensor), are_fibers_(levels == 1 && tensor.ndim() > 1 && has_fibers(tensor)) {
  const int shared = tensor.ndim() - levels;
  if (shared == 0) {
    starts_ = cpu::cast_array(std::array<std::int64_t, 2>{0, tensor.nnz()}, Dtype::int64);
  } else if (are_fibers_) {
    starts_ = cpu::as_dtype(fibers_of(tensor).starts, Dtype::int64);
  } else {
    const auto entries = cpu::StoredEntries::of(tensor);
    const cpu::Groups groups(entries, shared);
    starts_ = groups.starts();
    outer_ = groups.coordinates();
  }
}

std::vector<Array> Runs::outer() const {
  if (!are_fibers_) return outer_;
  const std::int64_t count = starts_.size() - 1;
  const std::vector<std::int64_t>& sizes = layout_of(tensor_).level_sizes();
  if (sizes.size() == 2) return {counting(count)};
  return cpu::unravel(cpu::iota(count), {sizes.begin(), sizes.end() - 1});
}

Array Runs::inner() const {
  const Array& stored = levels_of(tensor_).back().coordinates;
  const bool is_plain = are_fibers_ || tensor_.format() == layout_of(tensor_).as_lists().format();
  return cpu::as_dtype(
      is_plain ? stored : cpu::collect_columns(cpu::StoredEntries::of(tensor_)).back(),
      Dtype::int64);
}

Tensor Runs::rebuild(const Array& starts, const Array& inner, const Array& values,
                     const Scalar& fill, std::int64_t extent) const {
  std::vector<Array> columns = outer();
  for (Array& column : columns) column = cpu::repeat(column, starts);
  columns.push_back(cpu::as_dtype(inner, index_dtype(extent)));
  const Layout own = layout_of(tensor_).as_lists();
  Shape shape = own.shape();
  shape[own.levels().back().axis] = extent;
  const Layout lists(shape, own.format());
  return cpu::build_sorted(cpu::ArrayEntries(std::move(columns), values), lists, lists, fill);
}

}  // namespace fibril::fibers
