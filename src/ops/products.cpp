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

/// Whether a fill adds to the product. The result is then dense, so an operand must be too.
bool has_fills_that_count(const std::vector<Tensor>& operands) {
  bool counts = false;
  for (const Tensor& operand : operands) {
    require_same_device(operand.device(), operands[0].device());
    const Scalar& fill = operand.fill_value();
    if (backend::is_zero(fill) || stores_every_cell(operand)) continue;
    const bool finite = is_finite(fill.to(Dtype::complex128).as<ComplexDouble>());
    if (!finite || std::ranges::none_of(operands, stores_every_cell)) {
      throw InvalidArgument(finite ? "a product needs fills of 0 unless an operand is dense"
                                   : "a product needs finite fills",
                            ", but an operand's is ", fill,
                            "; with_fill(0) gives its stored entries alone");
    }
    if (is_on_gpu(operand)) refuse_on_gpu("a product with a fill other than 0");
    counts = true;
  }
  return counts;
}

std::vector<Term> terms_of(const std::vector<Tensor>& operands, Subscripts& subscripts) {
  std::vector<Term> terms;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Tensor& given = operands[k];
    const bool has_idle_fill = !backend::is_zero(given.fill_value()) && stores_every_cell(given);
    terms.push_back(term_of(has_idle_fill ? with_fill(given, 0) : given, subscripts.operands[k],
                            subscripts.extents));
  }
  return terms;
}

/// Booleans are counted in doubles, which cannot wrap around to zero.
Dtype summing_dtype(Dtype dtype) {
  return dtype == Dtype::bool_ ? Dtype::float64 : wide_dtype(dtype);
}

Tensor multiply_at_mask(const std::vector<Tensor>& operands, Subscripts subscripts,
                        const ProductOptions& options) {
  const Tensor& mask = *options.mask;
  require_same_device(mask.device(), operands[0].device());
  if (const Shape shape = items_at(subscripts.extents, subscripts.result); mask.shape() != shape) {
    throw InvalidArgument("the mask has shape ", mask.shape(), ", but must have the result's, ",
                          shape);
  }
  const bool has_fills =
      has_fills_that_count(operands) && std::ranges::count(subscripts.extents, 0) == 0;
  const Dtype dtype = common_dtype(operands);
  const std::vector<Term> terms = terms_of(operands, subscripts);
  const Contraction whole{.extents = subscripts.extents,
                          .kept = subscripts.result,
                          .dtype = summing_dtype(dtype),
                          .final_dtype = has_fills ? summing_dtype(dtype) : dtype,
                          .precision = options.precision,
                          .mask = &mask};
  const Array sums = has_fills ? contract_with_fills(terms, whole) : contract_at_mask(terms, whole);
  const Tensor result = with_entry_values(mask, backend::as_dtype(sums, dtype), zero_of(dtype));
  return options.format ? relayout(result, {mask.shape(), *options.format}) : result;
}

Tensor multiply_out(const std::vector<Tensor>& operands, Subscripts subscripts,
                    const Format& format, Precision precision) {
  const bool has_fills = has_fills_that_count(operands);
  const Dtype dtype = common_dtype(operands);
  const Layout target(items_at(subscripts.extents, subscripts.result), format);
  const bool is_dense = target.is_dense() && target.rank() > 0;
  if (is_dense && !is_on_gpu(operands[0])) {
    require_memory(Natural::product(target.shape()) * itemsize(dtype),
                   cat("a dense result of shape ", target.shape()),
                   "ask for format='coo' to get a tensor instead");
  }
  if (std::ranges::count(subscripts.extents, 0) > 0) {
    return backend::beside(operands[0], zeros(target.shape(), {dtype, format}));
  }

  std::vector<Term> terms = terms_of(operands, subscripts);
  const Dtype wide = summing_dtype(dtype);
  const Contraction whole{subscripts.extents, subscripts.result, wide, has_fills ? wide : dtype,
                          precision};
  const Tensor result = astype(
      has_fills ? dense_tensor(contract_with_fills(terms, whole), target.shape(), zero_of(wide))
                : contract(std::move(terms), whole, is_dense),
      dtype);
  return is_dense ? relayout(result, target) : relayout_pruned(result, target);
}

Term product_of_step(const std::vector<Term>& terms, const ContractionStep& step,
                     const Contraction& contraction, bool dense_result) {
  const Term& term = terms[step.term];
  const std::vector<Term> others = items_at(terms, step.others);
  if (is_on_gpu(term.tensor) && step.is_sparse_pair)
    refuse_on_gpu("a product of two sparse tensors");
  if (step.is_sparse_pair) return multiply_sparse_pair(term, others[0], contraction);
  if (step.limits_pair) return multiply_within(term, others, contraction);
  if (auto scaled = scale_by_samples(term, others, contraction)) return *std::move(scaled);
  return multiply_by_dense(term, others, contraction, dense_result || outline_of(term).is_dense);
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
    take_step(terms, step, product_of_step(terms, step, contraction, dense_result && is_last));
  }
  return transpose(terms[0].tensor, terms[0].axes_of(whole.kept));
}

Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
              const ProductOptions& options) {
  return as_operation("einsum", [&] {
    std::vector<Shape> shapes;
    for (const Tensor& operand : operands) shapes.push_back(operand.shape());
    if (options.mask) return multiply_at_mask(operands, parse_einsum(subscripts, shapes), options);
    return multiply_out(operands, parse_einsum(subscripts, shapes),
                        options.format.value_or(Format()), options.precision);
  });
}

Tensor matmul(const Tensor& a, const Tensor& b, const ProductOptions& options) {
  return as_operation("matmul", [&] {
    if (options.mask) {
      return multiply_at_mask({a, b}, matmul_subscripts(a.shape(), b.shape()), options);
    }
    const Format otherwise =
        is_csr(layout_of(a)) && is_csr(layout_of(b)) ? unpinned_format(a) : Format();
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
    const Subscripts subscripts = tensordot_subscripts(a.shape(), b.shape(), a_axes, b_axes);
    if (options.mask) return multiply_at_mask({a, b}, subscripts, options);
    return multiply_out({a, b}, subscripts, options.format.value_or(Format()), options.precision);
  });
}

}  // namespace fibril
