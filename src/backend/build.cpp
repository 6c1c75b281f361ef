#include "backend/backend.h"
#include "core/listing.h"
#include "cpu/kernels/assemble.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/assemble/points.h"
#include "cpu/layout/entries/integers.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril::backend {
namespace {

bool is_matrix_of_fibers(const Layout& target, std::int64_t entries) {
  return target.rank() == 2 && entries > 0 && has_narrow_table(target, entries) &&
         is_worth_a_table(target.level_sizes()[0], entries);
}

}  // namespace

Tensor build(const std::vector<ArrayView>& coords, ArrayView values, const Layout& target,
             const Scalar& fill, const FromCoordsOptions& options) {
  const Duplicates rule = options.duplicates;
  if (values.device() == Device::cuda) {
    check_lists(coords, values, target.shape());
    return cuda::build(coords, values, target, fill, rule);
  }
  auto* inverse = options.inverse ? static_cast<std::int64_t*>(options.inverse->data()) : nullptr;
  if (options.value_axes == 0) {
    const cpu::ListedEntries entries(coords, values, target.shape(), fill.dtype());
    if (is_matrix_of_fibers(target, entries.size()) &&
        (inverse != nullptr || fibers::is_worth_dealing(entries, target))) {
      return fibers::tensor_of(fibers::assemble_matrix(entries, target, rule, inverse), target,
                               fill);
    }
    if (inverse == nullptr) {
      return cpu::build(entries, {target.shape(), Format()}, target, fill, rule);
    }
  }
  return cpu::build_points(coords, values, target, fill, rule, inverse);
}

std::uint64_t upper_bound_of(ArrayView coordinates) {
  return coordinates.device() == Device::cuda ? cuda::upper_bound_of(coordinates)
                                              : cpu::upper_bound_of(coordinates);
}

}  // namespace fibril::backend
