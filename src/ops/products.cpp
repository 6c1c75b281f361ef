#include <fibril/create.h>
#include <fibril/join.h>
#include <fibril/layout.h>
#include <fibril/products.h>

#include "core/errors.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "cpu/values.h"
#include "ops/contract.h"
#include "ops/relayout.h"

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

void check_operands(const std::vector<Tensor>& operands) {
  for (const Tensor& operand : operands) {
    detail::require_cpu(operand.device());
    if (!cpu::is_zero(operand.fill_value())) {
      throw InvalidArgument(
          "a product needs fills of 0, but an operand's is ", operand.fill_value(),
          "; subtract it first, or use with_fill(0) for the stored entries alone");
    }
  }
}

Tensor multiply_out(const std::vector<Tensor>& operands, Subscripts subscripts,
                    const Format& format) {
  check_operands(operands);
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
  std::vector<TermOutline> outlines;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    terms.push_back(term_of(operands[k], subscripts.operands[k], subscripts.extents));
    outlines.push_back(outline_of(terms.back()));
  }
  // Booleans are counted in doubles, which cannot wrap around to zero.
  const Dtype wide = dtype == Dtype::bool_ ? Dtype::float64 : wide_dtype(dtype);
  const auto steps = plan_contraction(outlines, subscripts.result, subscripts.extents);
  for (const ContractionStep& step : steps) {
    const Contraction contraction{subscripts.extents, step.kept, wide};
    const Term& term = terms[step.term];
    const bool stays_dense = outline_of(term).is_dense || (is_dense && &step == &steps.back());
    take_step(terms, step,
              step.is_sparse_pair ? multiply_sparse_pair(term, terms[step.others[0]], contraction)
                                  : multiply_by_dense(term, items_at(terms, step.others),
                                                      contraction, stays_dense));
  }
  const Tensor result =
      transpose(astype(terms[0].tensor, dtype), terms[0].axes_of(subscripts.result));
  return is_dense ? relayout(result, target) : relayout_pruned(result, target);
}

}  // namespace

Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
              const ProductOptions& options) {
  return as_operation("einsum", [&] {
    std::vector<Shape> shapes;
    for (const Tensor& operand : operands) shapes.push_back(operand.shape());
    return multiply_out(operands, parse_einsum(subscripts, shapes),
                        options.format.value_or(Format()));
  });
}

Tensor matmul(const Tensor& a, const Tensor& b, const ProductOptions& options) {
  return as_operation("matmul", [&] {
    static const Format csr = "csr";
    const Format otherwise = a.format() == csr && b.format() == csr ? csr : Format();
    return multiply_out({a, b}, matmul_subscripts(a.shape(), b.shape()),
                        options.format.value_or(otherwise));
  });
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
                 const ProductOptions& options) {
  return as_operation("tensordot", [&] {
    return multiply_out({a, b}, tensordot_subscripts(a.shape(), b.shape(), a_axes, b_axes),
                        options.format.value_or(Format()));
  });
}

}  // namespace fibril
