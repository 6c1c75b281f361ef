#include "ops/apply.h"

#include <fibril/create.h>
#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/application.h"
#include "ops/fill.h"
#include "ops/relayout.h"
#include "ops/result_format.h"

namespace fibril {
namespace {

Layout result_layout(std::span<const Operand> arguments) {
  Shape shape;
  std::vector<Tensor> tensors;
  for (const Operand& argument : arguments) {
    shape = broadcast_shapes(shape, shape_of_operand(argument));
    if (const auto* tensor = std::get_if<Tensor>(&argument)) tensors.push_back(*tensor);
  }
  return elementwise_layout(tensors, std::move(shape));
}

Tensor run_and_report(Application application, const ApplyOptions& options,
                      const backend::BinaryKernel* kernel = nullptr) {
  Tensor result = application.run(kernel);
  if (options.makes_nan != nullptr) *options.makes_nan = application.has_made_nan();
  return result;
}

/// The function at the cells where the first array is true, and zero at the others. The function
/// gets the other arrays, and never sees the false cells.
Array evaluate_where(const ArrayFunction& function, const std::vector<Array>& arrays) {
  const Array& flags = arrays[0];
  std::vector<Array> values(arrays.begin() + 1, arrays.end());
  std::int64_t count = flags.size();
  for (const Array& operand : values) count = operand.size() == 1 ? count : operand.size();
  const std::int64_t chosen = backend::count_equal(flags, true);
  if (chosen == 0) {
    for (Array& operand : values) operand = Buffer(operand.dtype(), 0).array();
    return Buffer::zeroed(function(values).dtype(), count).array();
  }
  const Array places = chosen < flags.size() ? backend::where_true(flags) : Array();
  for (Array& operand : values) {
    if (places && operand.size() > 1) operand = backend::pick(operand, places);
  }
  Array results = function(values);
  const Scalar zero = zero_of(results.dtype());
  if (results.size() == 1 && count > 1) {
    return backend::select(flags, results, backend::filled_buffer(zero, 1).array(), zero.dtype());
  }
  if (!places) return results;
  require_cells(results, chosen, zero.dtype());
  return to_dense(backend::from_columns({places}, results, {{count}, Format()}, zero));
}

/// Passes the mask as an extra first operand. If its fill is false, the other operands have no
/// effect outside its entries.
Tensor apply_where(const ArrayFunction& function, std::span<const Operand> operands,
                   const ApplyOptions& options) {
  const Operand& given = *options.where;
  if (dtype_of_operand(given) != Dtype::bool_) {
    throw WrongType("where must be boolean, not ", dtype_of_operand(given),
                    "; compare it with 0, or give a tensor's pattern");
  }
  std::vector<Operand> arguments(operands.begin(), operands.end());
  arguments.push_back(given);
  Layout target = result_layout(arguments);
  arguments.pop_back();

  const auto* array = std::get_if<DenseView>(&given);
  Tensor mask = array != nullptr ? array->cells : std::get<Tensor>(given);
  if (is_on_gpu(mask)) refuse_on_gpu("where=");
  Gate gate{.was_array = stores_every_cell(mask)};
  if (gate.was_array) mask = asformat(with_fill(mask, false), Format(), {.prune = true});
  if (!mask.fill_value().as<bool>()) {
    for (int k = 1; k <= std::ssize(operands); ++k) gate.shut_out.push_back(k);
  }
  arguments.insert(arguments.begin(), mask);
  const ArrayFunction gated = [&](const auto& arrays) { return evaluate_where(function, arrays); };
  return run_and_report({gated, arguments, std::move(target), gate}, options);
}

bool can_merge(const Tensor* a, const Tensor* b) {
  return a != nullptr && b != nullptr && a->shape() == b->shape() && !shares_structure(*a, *b) &&
         !stores_every_cell(*a) && !stores_every_cell(*b);
}

/// Whether the function gives NaN for two fills that are not NaN, and some cell is stored by
/// neither operand.
bool fills_make_nan(const Scalar& result, const Tensor& a, const Tensor& b, const Layout& target) {
  const auto is_nan_value = [](const Scalar& value) {
    return is_nan(cast_scalar(value, Dtype::complex128).as<ComplexDouble>());
  };
  if (!is_nan_value(result) || is_nan_value(a.fill_value()) || is_nan_value(b.fill_value())) {
    return false;
  }
  const Natural cells = Natural::product(target.shape());
  return Natural(a.nnz() + b.nnz()) < cells ||
         Natural(backend::cells_of_either(a, b, target).nnz()) < cells;
}

}  // namespace

Shape shape_of_operand(const Operand& argument) {
  if (const auto* array = std::get_if<DenseView>(&argument)) return array->shape;
  const auto* tensor = std::get_if<Tensor>(&argument);
  return tensor != nullptr ? tensor->shape() : Shape();
}

Dtype dtype_of_operand(const Operand& argument) {
  if (const auto* array = std::get_if<DenseView>(&argument)) return array->cells.dtype();
  const auto* tensor = std::get_if<Tensor>(&argument);
  return tensor != nullptr ? tensor->dtype() : std::get<Scalar>(argument).dtype();
}

Tensor apply_function(const ArrayFunction& function, std::span<const Operand> arguments,
                      const ApplyOptions& options) {
  if (options.where != nullptr) return apply_where(function, arguments, options);
  return run_and_report({function, arguments, result_layout(arguments)}, options);
}

Tensor choose(const Operand& condition, const Operand& x, const Operand& y, Dtype dtype) {
  const ArrayFunction select = [&](const std::vector<Array>& values) {
    return backend::select(values[0], values[1], values[2], dtype);
  };
  const std::array arguments{condition, x, y};
  Gate gate;
  const auto* mask = std::get_if<Tensor>(&condition);
  if (mask != nullptr && !stores_every_cell(*mask)) {
    gate.shut_out = {backend::is_zero(mask->fill_value()) ? 1 : 2};
  }
  return Application(select, arguments, result_layout(arguments), gate).run();
}

Tensor apply_function(Unary function, const Tensor& tensor, const ApplyOptions& options) {
  return apply_function([&](const auto& values) { return backend::evaluate(function, values[0]); },
                        std::array{Operand(tensor)}, options);
}

Tensor apply_function(Binary function, const Operand& first, const Operand& second,
                      const ApplyOptions& options) {
  const backend::BinaryKernel kernel(function, dtype_of_operand(first), dtype_of_operand(second));
  if (options.where != nullptr ||
      !can_merge(std::get_if<Tensor>(&first), std::get_if<Tensor>(&second))) {
    const ArrayFunction on_arrays = [&](const std::vector<Array>& values) {
      return backend::evaluate(kernel, values[0], values[1]);
    };
    const std::array arguments{first, second};
    if (options.where != nullptr) return apply_where(on_arrays, arguments, options);
    return run_and_report({on_arrays, arguments, result_layout(arguments)}, options, &kernel);
  }
  const auto& a = std::get<Tensor>(first);
  const auto& b = std::get<Tensor>(second);
  const Layout target = elementwise_layout(std::array{a, b}, a.shape());
  const Tensor left = astype(in_order_of(a, target), kernel.left);
  const Tensor right = astype(in_order_of(b, target), kernel.right);
  Tensor result = backend::merge(kernel, left, right, target);
  if (options.makes_nan != nullptr) {
    *options.makes_nan = fills_make_nan(result.fill_value(), left, right, target);
  }
  return result;
}

}  // namespace fibril
