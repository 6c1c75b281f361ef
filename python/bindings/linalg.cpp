// Prepared matrices and solvers.

#include "bindings.h"
#include "core/buffer.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "numpy.h"

namespace fibril::python {
namespace {

using Bytes = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Limit = std::optional<std::int64_t>;
using MaybeVector = const std::optional<View>&;

/// Returns the product, or None unless the operand is a plain row-major vector or matrix of a
/// matching shape.
nb::any try_multiply(const Prepared& matrix, nb::handle operand) {
  const std::optional<PlainArray> x = PlainArray::of(operand);
  if (!x || !x->is_row_major() || x->dtype() == Dtype::bool_ || x->shape().empty() ||
      x->shape().size() > 2 || x->shape()[0] != matrix.shape()[1]) {
    return anything(nb::none());
  }
  const std::array shape{matrix.shape()[0], x->shape().size() == 2 ? x->shape()[1] : 1};
  const Array y = unlocked([&] {
    return as_operation("matmul", [&] {
      const Dtype dtype = promote(matrix.dtype(), x->dtype());
      require_room(shape[0], std::max<std::int64_t>(shape[1], 1) * itemsize(dtype), "the product");
      Array cells = Buffer(dtype, shape[0] * shape[1]).array();
      multiply_into(matrix, x->cells(), writable(cells));
      return cells;
    });
  });
  return anything(to_numpy(y, std::span(shape).first(x->shape().size()), true));
}

}  // namespace

void bind_linalg(nb::module_& module) {
  nb::class_<Prepared>(module, "Prepared")
      .def_prop_ro("shape", [](const Prepared& self) { return tuple_of(self.shape()); })
      .def_prop_ro("dtype", &Prepared::dtype)
      .def_prop_ro("nbytes", &Prepared::nbytes)
      .def("transposed", &Prepared::transposed)
      .def("try_multiply", &try_multiply, "operand"_a.none())
      .def(
          "multiply_into",
          [](const Prepared& self, const View& x, const Bytes& y) {
            const Dtype dtype = x.elements.dtype();
            multiply_into(self, x,
                          {dtype, y.data(), static_cast<std::int64_t>(y.size()) / itemsize(dtype)});
          },
          Unlocked());
  module.def("prepare", &prepare, Unlocked());

  using enum linalg::Which;
  nb::enum_<linalg::Which>(module, "Which")
      .value("LM", largest_magnitude)
      .value("LA", largest)
      .value("SA", smallest);
  module.def(
      "cg",
      [](const linalg::Matrix& a, const View& b, MaybeVector x0, double rtol, double atol,
         Limit maxiter, const std::optional<linalg::Matrix>& preconditioner,
         const std::optional<Progress>& progress) {
        const auto [x, has_converged, iterations, residual] = linalg::cg(
            a, b,
            {elements_of(x0), rtol, atol, maxiter, preconditioner, progress.value_or(nullptr)});
        return std::tuple(x, has_converged, iterations, residual);
      },
      Unlocked());
  module.def(
      "eigsh",
      [](const linalg::Matrix& a, std::int64_t k, linalg::Which which, double tol, Limit maxiter,
         MaybeVector v0, const std::optional<Progress>& progress) {
        const auto [values, vectors] =
            linalg::eigsh(a, k, {which, tol, maxiter, elements_of(v0), progress.value_or(nullptr)});
        return std::pair(values, vectors.storage().values());
      },
      Unlocked());
  module.def(
      "svds",
      [](const linalg::Matrix& a, std::int64_t k, bool center, double tol, Limit maxiter,
         const std::optional<Progress>& progress) {
        const auto [u, s, vt] =
            linalg::svds(a, k, {center, tol, maxiter, progress.value_or(nullptr)});
        return std::tuple(u.storage().values(), s, vt.storage().values());
      },
      Unlocked());
}

}  // namespace fibril::python
