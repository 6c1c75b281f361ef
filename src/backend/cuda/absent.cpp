// The back end of a build without CUDA.
#include "backend/cuda/backend.h"

namespace fibril::cuda {
namespace {

[[noreturn]] void refuse() { throw DeviceError(*why_unavailable()); }

}  // namespace

std::optional<std::string> why_unavailable() {
  return "this build of Fibril has no CUDA back end; build it with -DFIBRIL_CUDA=ON, or with "
         "pip install -Ccmake.define.FIBRIL_CUDA=ON";
}

void wait_for_device() noexcept {}

Array copy_to(Device, const Array&) { refuse(); }
Tensor change_layout(const Tensor&, const LayoutPlan&, const Layout&, bool) { refuse(); }
Tensor build(std::span<const ArrayView>, ArrayView, const Layout&, const Scalar&, Duplicates) {
  refuse();
}
Tensor from_dense(ArrayView, const Layout&, const Layout&, const Scalar&) { refuse(); }
void to_dense(const Tensor&, MutableArrayView) { refuse(); }
Array to_dense(const Tensor&) { refuse(); }
std::vector<Array> coords(const Tensor&) { refuse(); }
Array data(const Tensor&) { refuse(); }
std::uint64_t upper_bound_of(ArrayView) { refuse(); }

}  // namespace fibril::cuda
