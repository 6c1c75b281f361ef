#include <fibril/create.h>
#include <fibril/join.h>
#include <fibril/layout.h>
#include <fibril/products.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "ops/contract.h"
#include "ops/fill.h"
#include "ops/relayout.h"
#include "plan/kernels.h"

namespace fibril {
namespace {

/// A broadcast axis gets a label of its own, and a repeated label becomes a diagonal.
Term term_of(Tensor tensor, Labels labels, Shape& extents) {
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (tensor.shape()[axis] == extents[labels[axis]]) continue;
    labels[axis] = static_cast<int>(extents.size());
    extents.push_back(1);
  }
  for (int second = 1; second < std::ssize(labels); ++second) {
    const int label = labels[second];
    const int first = places_of({label}, labels)[0];
    if (first == second) continue;
    tensor = diagonal(tensor, {0, first, second});
    labels = joined(items_at(labels, other_axes({first, second}, tensor.ndim() + 1)), {label});
    second = 0;
  }
  return {std::move(tensor), std::move(labels)};
}

TermOutline outline_of(const Term& term) {
  const Tensor& tensor = term.tensor;
  return {.labels = term.labels,
          .is_dense = layout_of(tensor).is_dense() && tensor.nnz() > 0,
          .entries = static_cast<double>(tensor.nnz())};
}

bool is_csr(const Tensor& tensor) {
  const Layout& layout = layout_of(tensor);
  return layout.level_count() == 2 && layout.rank() == 2 && layout.levels()[0].axis == 0 &&
         stores_fiber_starts(layout);
}

/// Whether a fill adds to the product. The result is then dense, so an operand must be too.
bool has_fills_that_count(const std::vector<Tensor>& operands) {
  bool counts = false;
  for (const Tensor& operand : operands) {
    detail::require_cpu(operand.device());
    const Scalar& fill = operand.fill_value();
    if (backend::is_zero(fill) || stores_every_cell(operand)) continue;
    const bool finite = is_finite(fill.to(Dtype::complex128).as<ComplexDouble>());
    if (!finite || std::ranges::none_of(operands, stores_every_cell)) {
      throw InvalidArgument(finite ? "a product needs fills of 0 unless an operand is dense"
                                   : "a product needs finite fills",
                            ", but an operand's is ", fill,
                            "; with_fill(0) gives its stored entries alone");
    }
    counts = true;
  }
  return counts;
}

Tensor multiply_out(const std::vector<Tensor>& operands, Subscripts subscripts,
                    const Format& format, Precision precision) {
  const bool has_fills = has_fills_that_count(operands);
  const Dtype dtype = common_dtype(operands);
  const Layout target(items_at(subscripts.extents, subscripts.result), format);
  const bool is_dense = target.is_dense() && target.rank() > 0;
  if (is_dense) {
    require_memory(Natural::product(target.shape()) * itemsize(dtype),
                   cat("a dense result of shape ", target.shape()),
                   "ask for format='coo' to get a tensor instead");
  }
  if (std::ranges::count(subscripts.extents, 0) > 0) return zeros(target.shape(), {dtype, format});

  std::vector<Term> terms;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Tensor& given = operands[k];
    const bool has_idle_fill = !backend::is_zero(given.fill_value()) && stores_every_cell(given);
    terms.push_back(term_of(has_idle_fill ? with_fill(given, 0) : given, subscripts.operands[k],
                            subscripts.extents));
  }
  // Booleans are counted in doubles, which cannot wrap around to zero.
  const Dtype wide = dtype == Dtype::bool_ ? Dtype::float64 : wide_dtype(dtype);
  const Contraction whole{subscripts.extents, subscripts.result, wide, has_fills ? wide : dtype,
                          precision};
  const Tensor result = astype(
      has_fills ? dense_tensor(contract_with_fills(terms, whole), target.shape(), zero_of(wide))
                : contract(std::move(terms), whole, is_dense),
      dtype);
  return is_dense ? relayout(result, target) : relayout_pruned(result, target);
}

}  // namespace

Tensor contract(std::vector<Term> terms, const Contraction& whole, bool dense_result) {
  std::vector<TermOutline> outlines(terms.size());
  std::ranges::transform(terms, outlines.begin(), outline_of);
  const auto steps = plan_contraction(outlines, whole.kept, whole.extents);
  for (const ContractionStep& step : steps) {
    const bool is_last = &step == &steps.back();
    const Contraction contraction{whole.extents, step.kept, whole.dtype,
                                  is_last ? whole.final_dtype : whole.dtype, whole.precision};
    const Term& term = terms[step.term];
    const bool stays_dense = outline_of(term).is_dense || (dense_result && is_last);
    take_step(terms, step,
              step.is_sparse_pair ? multiply_sparse_pair(term, terms[step.others[0]], contraction)
                                  : multiply_by_dense(term, items_at(terms, step.others),
                                                      contraction, stays_dense));
  }
  return transpose(terms[0].tensor, terms[0].axes_of(whole.kept));
}

Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
              const ProductOptions& options) {
  return as_operation("einsum", [&] {
    std::vector<Shape> shapes;
    for (const Tensor& operand : operands) shapes.push_back(operand.shape());
    return multiply_out(operands, parse_einsum(subscripts, shapes),
                        options.format.value_or(Format()), options.precision);
  });
}

Tensor matmul(const Tensor& a, const Tensor& b, const ProductOptions& options) {
  return as_operation("matmul", [&] {
    const Format otherwise = is_csr(a) && is_csr(b) ? unpinned_format(a) : Format();
    if (a.ndim() == 2 && b.ndim() == 2 && a.shape()[1] == b.shape()[0] &&
        backend::is_zero(a.fill_value()) && backend::is_zero(b.fill_value())) {
      const Layout target({a.shape()[0], b.shape()[1]}, options.format.value_or(otherwise));
      if (auto product = backend::multiply_matrices(a, b, target)) return *std::move(product);
    }
    return multiply_out({a, b}, matmul_subscripts(a.shape(), b.shape()),
                        options.format.value_or(otherwise), options.precision);
  });
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
                 const ProductOptions& options) {
  return as_operation("tensordot", [&] {
    return multiply_out({a, b}, tensordot_subscripts(a.shape(), b.shape(), a_axes, b_axes),
                        options.format.value_or(Format()), options.precision);
  });
}

}  // namespace fibril
