// What the operations ask of the CUDA back end. Each function returns once its work is done.
#pragma once

#include <fibril/create.h>

#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "core/errors.h"
#include "core/tensor.h"
#include "plan/layout_plan.h"

namespace fibril::cuda {

using DeviceError = Error<std::runtime_error>;

/// A cudaStream_t.
inline thread_local void* current_stream = nullptr;

/// Nothing if there is a GPU to use.
std::optional<std::string> why_unavailable();

/// Waits for every stream, other libraries' too.
void wait_for_device() noexcept;

/// From the other device.
Array copy_to(Device device, const Array& array);

Tensor change_layout(const Tensor& source, const LayoutPlan& plan, const Layout& target,
                     bool prune);

/// The values are cast to the fill's dtype, here and in `from_dense`.
Tensor build(std::span<const ArrayView> coords, ArrayView values, const Layout& target,
             const Scalar& fill, Duplicates duplicates);

Tensor from_dense(ArrayView cells, const Layout& source, const Layout& target, const Scalar& fill);

void to_dense(const Tensor& tensor, MutableArrayView out);
Array to_dense(const Tensor& tensor);

std::vector<Array> coords(const Tensor& tensor);
Array data(const Tensor& tensor);

/// One more than the largest of the integers, and at least zero.
std::uint64_t upper_bound_of(ArrayView integers);

}  // namespace fibril::cuda
