// The bindings that fibril.torch and fibril.jax use. Both frameworks keep a tensor's values in
// their own arrays.

#include "backend/backend.h"
#include "bindings.h"
#include "core/buffer.h"
#include "core/errors.h"
#include "ops/fill.h"
#include "ops/softmax.h"
#include "plan/subscripts.h"

namespace fibril::python {
namespace {

Array contiguous_values(const View& values) {
  if (values.elements.stride() != 1) throw InvalidArgument("the values must be contiguous");
  return values.array();
}

/// A tensor of the pattern's entries that shares the caller's values, for the length of one call.
Tensor borrow_values(const Tensor& pattern, const View& values) {
  if (values.elements.size() != pattern.nnz()) {
    throw InvalidArgument("there are ", values.elements.size(), " values for ", pattern.nnz(),
                          " entries");
  }
  require_same_device(pattern.device(), values.elements.device());
  return backend::with_entry_values(pattern, contiguous_values(values),
                                    zero_of(values.elements.dtype()));
}

/// The labels of each operand and of the result. Extents play no part, since a framework's extents
/// may be symbolic.
auto einsum_labels(std::string_view subscripts, const std::vector<std::size_t>& ranks) {
  std::vector<Shape> shapes;
  for (const std::size_t rank : ranks) shapes.emplace_back(rank, 1);
  Subscripts parsed = parse_einsum(subscripts, shapes);
  return std::pair(std::move(parsed.operands), std::move(parsed.result));
}

}  // namespace

void bind_frameworks(nb::module_& module) {
  module.def("borrow_values", &borrow_values, "pattern"_a, "values"_a, Unlocked());
  module.def("einsum_labels", &einsum_labels, "subscripts"_a, "ranks"_a);
  for (const auto& [name, function] :
       {std::pair{"softmax_into", &softmax_into}, {"fiber_totals_into", &fiber_totals_into}}) {
    module.def(
        name,
        [call = function](const Tensor& pattern, int axis, const View& values, const View& out) {
          call(pattern, axis, contiguous_values(values), writable(contiguous_values(out)));
        },
        "pattern"_a, "axis"_a, "values"_a, "out"_a, Unlocked());
  }
}

}  // namespace fibril::python
