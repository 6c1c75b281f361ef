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
#include "ops/ranked_product.h"
#include "ops/relayout.h"
#include "ops/result_format.h"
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

/// Whether some operand's fill contributes to the product. The result is then dense, so this throws
/// unless some operand is dense too. It also throws if such a fill is not finite.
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
                            "; the 'dense' format stores every cell, and needs no fill");
    }
    if (is_on_gpu(operand)) refuse_on_gpu("a product with a fill other than 0");
    counts = true;
  }
  return counts;
}

/// A tensor that stores every cell already has its values in the order of a dense array, so it can
/// be relabelled as dense at no cost. No cell holds its fill, which is set to zero.
Tensor as_array_if_full(const Tensor& tensor) {
  const Layout& layout = layout_of(tensor);
  if (tensor.nnz() == 0 || !stores_every_cell(tensor)) return tensor;
  if (layout.is_dense() || layout.is_blocked() || layout.is_structured())
    return without_idle_fill(tensor);
  const Format dense = listed_format(layout.in_level_order(all_axes(layout.rank())), layout.rank());
  return TensorState::make({tensor.shape(), dense},
                           {std::vector<LevelArrays>(layout.rank()), tensor.storage().values()},
                           zero_of(tensor.dtype()), tensor.nnz());
}

std::vector<Term> terms_of(const std::vector<Tensor>& operands, Subscripts& subscripts) {
  // If every operand stores all of its cells, the largest operand in a sparse format keeps that
  // format. The kernels for a sparse tensor times arrays are faster than the kernel for arrays
  // alone.
  const auto largest = std::ranges::max_element(operands, {}, [](const Tensor& operand) {
    return layout_of(operand).is_dense() ? 0 : operand.nnz();
  });
  const bool are_all_full = std::ranges::all_of(operands, stores_every_cell);
  std::vector<Term> terms;
  for (std::size_t k = 0; const Tensor& operand : operands) {
    const bool drives = are_all_full && &operand == &*largest;
    terms.push_back(term_of(drives ? without_idle_fill(operand) : as_array_if_full(operand),
                            subscripts.operands[k++], subscripts.extents));
  }
  return terms;
}

/// The product with exactly the entries of `mask`, in its format.
Tensor multiply_at_entries(const std::vector<Tensor>& operands, Subscripts subscripts,
                           const Tensor& mask, Precision precision) {
  const bool has_fills =
      has_fills_that_count(operands) && std::ranges::count(subscripts.extents, 0) == 0;
  const Dtype dtype = common_dtype(operands);
  const std::vector<Term> terms = terms_of(operands, subscripts);
  const Contraction whole{.extents = subscripts.extents,
                          .kept = subscripts.result,
                          .dtype = summing_dtype(dtype),
                          .final_dtype = has_fills ? summing_dtype(dtype) : dtype,
                          .precision = precision,
                          .mask = &mask};
  const Array sums = has_fills ? contract_with_fills(terms, whole) : contract_at_mask(terms, whole);
  return backend::with_entry_values(mask, backend::as_dtype(sums, dtype), zero_of(dtype));
}

/// Whether the product is `a @ b` for two sparse matrices whose fills are zero.
bool is_matrix_product(const std::vector<Tensor>& operands, const Subscripts& subscripts) {
  const auto is_plain = [](const Tensor& operand) {
    return operand.ndim() == 2 && backend::is_zero(operand.fill_value()) &&
           !stores_every_cell(operand);
  };
  if (operands.size() != 2 || !std::ranges::all_of(operands, is_plain)) return false;
  const Labels& left = subscripts.operands[0];
  const Labels& right = subscripts.operands[1];
  return subscripts.result == Labels{left[0], right[1]} && left[1] == right[0] &&
         !has_label(subscripts.result, left[1]) && operands[0].shape()[1] == operands[1].shape()[0];
}

/// The cells of `a @ x` or `x @ a`, for a sparse matrix and a vector that stores every cell.
/// Returns nullopt for any other product.
std::optional<Array> multiply_full_vector(const std::vector<Tensor>& operands,
                                          const Subscripts& subscripts, Precision precision) {
  if (operands.size() != 2 || subscripts.result.size() != 1) return std::nullopt;
  const int first = operands[0].ndim() == 2 ? 0 : 1;
  const Tensor& matrix = operands[first];
  const Tensor& vector = operands[1 - first];
  if (matrix.ndim() != 2 || vector.ndim() != 1 || !stores_every_cell(vector)) return std::nullopt;
  const Labels& labels = subscripts.operands[first];
  const int summed = labels[0] == subscripts.result[0] ? 1 : 0;
  const bool is_product = labels[0] != labels[1] && labels[1 - summed] == subscripts.result[0] &&
                          labels[summed] == subscripts.operands[1 - first][0];
  if (!is_product || vector.nnz() != matrix.shape()[summed] || layout_of(vector).is_blocked() ||
      !is_worth_a_table(matrix.shape()[1 - summed], matrix.nnz())) {
    return std::nullopt;
  }
  return multiply_matrix(matrix, summed, vector.data(), 1, precision);
}

Tensor multiply_out(const std::vector<Tensor>& operands, Subscripts subscripts,
                    const Layout& target, const ProductOptions& options) {
  if (const auto cells = multiply_full_vector(operands, subscripts, options.precision)) {
    return relayout_pruned_if(
        !target.is_dense(), dense_tensor(*cells, target.shape(), zero_of(cells->dtype())), target);
  }
  const bool has_fills = has_fills_that_count(operands);
  const Dtype dtype = common_dtype(operands);
  const bool is_dense = target.is_dense() && target.rank() > 0;
  if (is_dense && !is_on_gpu(operands[0])) {
    require_memory(Natural::product(target.shape()) * itemsize(dtype),
                   cat("a dense result of shape ", target.shape()),
                   "ask for format='coo' to get a tensor instead");
  }
  if (std::ranges::count(subscripts.extents, 0) > 0) {
    return backend::beside(operands[0], zeros(target.shape(), {dtype, target.format()}));
  }

  if (is_matrix_product(operands, subscripts)) {
    return backend::multiply_matrices(operands[0], operands[1], target);
  }
  const std::vector<Term> terms = terms_of(operands, subscripts);
  const Dtype wide = summing_dtype(dtype);
  const Contraction whole{
      subscripts.extents, subscripts.result, wide,        has_fills ? wide : dtype,
      options.precision,  nullptr,           options.path};
  const Tensor result = astype(
      has_fills ? dense_tensor(contract_with_fills(terms, whole), target.shape(), zero_of(wide))
                : contract(terms, whole, is_dense ? Storing::every_cell : Storing::either),
      dtype);
  return is_dense ? relayout(result, target) : relayout_pruned(result, target);
}

/// The entries that differ from the fill, in a format without padding.
Tensor pruned_lists(const Tensor& tensor) {
  return relayout_pruned_if(true, tensor, layout_of(tensor).as_lists());
}

/// Computes the whole product, and erases the cells where `mask` is false. The mask is boolean,
/// with a fill of true.
Tensor multiply_and_erase(const std::vector<Tensor>& operands, const Subscripts& subscripts,
                          const Tensor& mask, Precision precision) {
  if (is_on_gpu(mask)) refuse_on_gpu("a product with a mask that leaves cells out");
  return in_compressed_format(joined(operands, {mask}), mask.shape(), [&](const Layout& target) {
    const Tensor product = multiply_out(operands, subscripts, target, {.precision = precision});
    return relayout(backend::erase(product, pruned_lists(mask)), target);
  });
}

Tensor multiply_masked(const std::vector<Tensor>& operands, const Subscripts& subscripts,
                       const Tensor& given, Precision precision) {
  if (given.dtype() != Dtype::bool_) {
    return multiply_at_entries(operands, subscripts, given, precision);
  }
  const Tensor mask = without_idle_fill(given);
  if (mask.fill_value().as<bool>())
    return multiply_and_erase(operands, subscripts, mask, precision);
  if (!backend::holds_fill(mask.data(), false)) {
    return multiply_at_entries(operands, subscripts, mask, precision);
  }
  return relayout(multiply_at_entries(operands, subscripts, pruned_lists(mask), precision),
                  {mask.shape(), unpinned_format(mask)});
}

void check_path(const std::vector<std::vector<int>>& path, std::int64_t operands) {
  for (std::vector<int> group : path) {
    std::ranges::sort(group);
    if (group.empty() || group.front() < 0 || group.back() >= operands ||
        std::ranges::adjacent_find(group) != group.end()) {
      throw InvalidArgument("a step of the path names the terms ", group,
                            ", but must name some of the ", operands, " that are left, once each");
    }
    operands -= std::ssize(group) - 1;
  }
}

std::vector<Shape> shapes_of(const std::vector<Tensor>& operands) {
  std::vector<Shape> shapes;
  for (const Tensor& operand : operands) shapes.push_back(operand.shape());
  return shapes;
}

/// The shape of the product. Throws unless the mask, if there is one, has that shape.
Shape result_shape(const Tensor& first, const Subscripts& subscripts,
                   const std::optional<Tensor>& mask) {
  Shape shape = items_at(subscripts.extents, subscripts.result);
  if (!mask) return shape;
  require_same_device(mask->device(), first.device());
  if (mask->shape() == shape) return shape;
  throw InvalidArgument("the mask has shape ", mask->shape(), ", but must have the result's, ",
                        shape);
}

Tensor product_of(const std::vector<Tensor>& operands, const Subscripts& subscripts,
                  const ProductOptions& options) {
  check_path(options.path, std::ssize(operands));
  if (options.keep || options.threshold)
    throw InvalidArgument("only matmul takes keep and threshold");
  const Shape shape = result_shape(operands[0], subscripts, options.mask);
  if (const std::optional<Tensor>& mask = options.mask) {
    const Tensor result = multiply_masked(operands, subscripts, *mask, options.precision);
    return options.format ? relayout(result, {shape, *options.format}) : result;
  }
  const auto compute = [&](const Layout& target) {
    return multiply_out(operands, subscripts, target, options);
  };
  return options.format ? compute({shape, *options.format})
                        : in_compressed_format(operands, shape, compute);
}

}  // namespace

Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands,
              const ProductOptions& options) {
  return as_operation("einsum", [&] {
    return product_of(operands, parse_einsum(subscripts, shapes_of(operands)), options);
  });
}

Tensor matmul(const Tensor& a, const Tensor& b, const ProductOptions& options) {
  return as_operation("matmul", [&] {
    const Subscripts subscripts = matmul_subscripts(a.shape(), b.shape());
    if (!options.keep && !options.threshold) return product_of({a, b}, subscripts, options);
    return ranked_product(a, b, result_shape(a, subscripts, options.mask), options);
  });
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes,
                 const ProductOptions& options) {
  return as_operation("tensordot", [&] {
    return product_of({a, b}, tensordot_subscripts(a.shape(), b.shape(), a_axes, b_axes), options);
  });
}

Tensor multi_dot(const std::vector<Tensor>& chain, const ProductOptions& options) {
  return as_operation(
      "multi_dot", [&] { return product_of(chain, chain_subscripts(shapes_of(chain)), options); });
}

}  // namespace fibril
