#include "ops/apply.h"

#include <fibril/join.h>
#include <fibril/layout.h>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/background.h"
#include "ops/fill.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

using backend::first_of;

Array array_of(const Scalar& value) { return backend::filled_buffer(value, 1).array(); }
Array fill_array(const Tensor& tensor) { return array_of(tensor.fill_value()); }

/// Whether the two hold the very same level arrays, as a tensor and a function of it often do.
bool shares_structure(const Tensor& a, const Tensor& b) {
  const auto same = [](const LevelArrays& x, const LevelArrays& y) {
    return x.coordinates.address() == y.coordinates.address() &&
           x.positions.address() == y.positions.address() &&
           x.coordinates.size() == y.coordinates.size() &&
           x.coordinates.dtype() == y.coordinates.dtype();
  };
  return a.shape() == b.shape() && a.nnz() == b.nnz() && a.format() == b.format() &&
         std::ranges::equal(TensorState::of(a).levels(), TensorState::of(b).levels(), same);
}

Shape shape_of(const Argument& argument) {
  if (const auto* array = std::get_if<DenseArray>(&argument)) return array->shape;
  const auto* tensor = std::get_if<Tensor>(&argument);
  return tensor != nullptr ? tensor->shape() : Shape();
}

Layout result_layout(std::span<const Argument> arguments) {
  Shape shape;
  std::vector<Tensor> tensors;
  for (const Argument& argument : arguments) {
    shape = broadcast_shapes(shape, shape_of(argument));
    if (const auto* tensor = std::get_if<Tensor>(&argument)) tensors.push_back(*tensor);
  }
  return kept_layout(tensors, std::move(shape));
}

const Tensor& first_tensor(std::span<const Argument> arguments) {
  const auto is_tensor = [](const Argument& one) { return std::holds_alternative<Tensor>(one); };
  return std::get<Tensor>(*std::ranges::find_if(arguments, is_tensor));
}

/// How an argument bears on which cells the result stores.
enum class Role : std::uint8_t {
  constant,   ///< A number, or a tensor without entries.
  whole,      ///< It has the result's shape, and its entries are computed where they are.
  broadcast,  ///< Its entries are repeated only where they make a difference.
  dense,      ///< It has a value for every cell of its own shape.
};

struct Input {
  Role role;
  Array fill;
  std::optional<Tensor> cells{};
};

class Application {
 public:
  Application(const ArrayFunction& function, std::span<const Argument> arguments)
      : function_(function), target_(result_layout(arguments)), first_(first_tensor(arguments)) {
    for (const Argument& argument : arguments) {
      std::visit([&](const auto& held) { inputs_.push_back(input_of(held)); }, argument);
    }
    // Tensors that all store every cell of the result just line up, as sparse ones do.
    if (has_sparse_ || has_array_ || !std::ranges::all_of(inputs_, [&](const Input& input) {
          return !input.cells || is_whole(*input.cells);
        })) {
      return;
    }
    for (Input& input : inputs_) {
      if (input.cells) input.role = Role::whole;
    }
  }

  Tensor run() && {
    if (cell_count(target_.shape()) == 0) return empty(fill_of_no_cells());
    const std::optional<Scalar> usual = has_array_ ? std::nullopt : function_of_fills();
    const bool has_dense = has_role(Role::dense);
    if (has_dense || (usual && !backend::is_zero(*usual))) densify_crowded();
    for (Input& input : inputs_) {
      if (input.role == Role::whole) include(*(input.cells = in_order_of(*input.cells, target_)));
    }
    fill_ = usual;
    if (has_role(Role::dense)) {
      const Background background(function_, sources({}), dense_shape_ = join_dense_shapes());
      fill_ = has_dense ? fill_beside_dense(background.sample(), usual)
                        : commonest_fill(background.sample(), *usual);
      include_broadcast(background);
    }
    include_joins(0, {}, std::nullopt);
    return cells_ ? evaluate() : empty(*fill_);
  }

 private:
  static Input input_of(const Scalar& number) { return {Role::constant, array_of(number)}; }

  Input input_of(const DenseArray& array) {
    require_same_device(array.cells.device(), first_.device());
    has_array_ = true;
    return {Role::dense, fill_array(array.cells), array.cells};
  }

  Input input_of(const Tensor& tensor) {
    if (stores_every_cell(tensor)) {
      has_unheld_fill_ = true;
      return {Role::dense, fill_array(tensor), tensor};
    }
    has_sparse_ = true;
    if (tensor.nnz() == 0) return {Role::constant, fill_array(tensor)};
    return {is_whole(tensor) ? Role::whole : Role::broadcast, fill_array(tensor), tensor};
  }

  bool is_whole(const Tensor& tensor) const {
    return with_rank(tensor.shape(), target_.rank()) == target_.shape();
  }
  bool has_role(Role role) const { return std::ranges::count(inputs_, role, &Input::role) > 0; }
  Tensor empty(const Scalar& fill) const {
    return backend::beside(first_, full(target_.shape(), fill, {.format = target_.format()}));
  }

  std::vector<Array> fills() const {
    std::vector<Array> arrays;
    arrays.reserve(inputs_.size());
    for (const Input& input : inputs_) arrays.push_back(input.fill);
    return arrays;
  }

  /// Nothing if the function refuses a fill that no cell holds, as a power does a negative integer.
  /// If it refuses more than that, it will again when it meets the cells.
  std::optional<Scalar> function_of_fills() const {
    try {
      return first_of(function_(fills()));
    } catch (const std::exception&) {
      if (!has_unheld_fill_ && cell_count(target_.shape()) != 0) throw;
      return std::nullopt;
    }
  }

  Scalar fill_of_no_cells() const {
    if (const std::optional<Scalar> usual = has_array_ ? std::nullopt : function_of_fills()) {
      return *usual;
    }
    std::vector<Array> nothing = fills();
    for (Array& array : nothing) array = Buffer(array.dtype(), 0).array();
    return zero_of(function_(nothing).dtype());
  }

  /// Only a broadcast tensor that stores a good share of its cells can give most of the result's
  /// another value than the fills do. It is small when dense, and is treated so.
  void densify_crowded() {
    const auto count = std::ranges::count(inputs_, Role::broadcast, &Input::role);
    for (Input& input : inputs_) {
      if (input.role != Role::broadcast) continue;
      const std::optional<std::int64_t> cells = cell_count(input.cells->shape());
      if (cells && *cells / (2 * count) <= input.cells->nnz()) input.role = Role::dense;
    }
  }

  /// Also makes each dense input a plain array. Where a column meets a row, one that is the same
  /// throughout shrinks to one cell, which may spare visiting every pair.
  Shape join_dense_shapes() {
    const bool are_several = std::ranges::count(inputs_, Role::dense, &Input::role) > 1;
    Shape shape(target_.rank(), 1);
    for (Input& input : inputs_) {
      if (input.role != Role::dense) continue;
      Tensor& cells = *input.cells;
      if (!layout_of(cells).is_dense() || !stores_every_cell(cells)) {
        cells = dense_tensor(to_dense(cells), cells.shape(), cells.fill_value());
      }
      const Array& values = cells.storage().values();
      if (are_several && backend::is_uniform(values)) {
        cells = dense_tensor(part_of(values, 0, 1), {}, cells.fill_value());
      }
      shape = broadcast_shapes(shape, cells.shape());
    }
    return shape;
  }

  static Scalar commonest_fill(const Array& background, const Scalar& usual) {
    const std::array candidates{usual, zero_of(usual.dtype()), backend::commonest(background)};
    return std::ranges::max(
        candidates, {}, [&](const Scalar& one) { return backend::count_equal(background, one); });
  }

  /// A dense operand has no fill, so the result's is the value of most cells, or else zero.
  Scalar fill_beside_dense(const Array& background, const std::optional<Scalar>& usual) const {
    const Scalar commonest = backend::commonest(background);
    const std::int64_t count = backend::count_equal(background, commonest);
    const bool prefers_zero = !has_sparse_ || (has_array_ ? count < background.size()
                                                          : usual && backend::is_zero(*usual));
    const bool wins =
        2 * count > background.size() && !(prefers_zero && is_small_result(target_.shape()));
    return wins ? commonest : zero_of(background.dtype());
  }

  /// The dense inputs and these others are looked up, and the rest hold their fills.
  std::vector<Background::Source> sources(const std::vector<int>& members) const {
    std::vector<Background::Source> all;
    all.reserve(inputs_.size());
    for (const Input& input : inputs_) {
      all.push_back(input.role == Role::dense ? Background::Source(*input.cells) : input.fill);
    }
    for (const int k : members) all[k] = *inputs_[k].cells;
    return all;
  }

  void include(const Tensor& more) {
    if (!cells_) {
      cells_ = more;
    } else if (more.nnz() > 0 && !shares_structure(*cells_, more)) {
      cells_ = backend::cells_of_either(*cells_, more, target_);
    }
  }

  void include_broadcast(const Background& background) {
    if (const std::optional<Tensor> more = background.differing_from(*fill_)) {
      include(in_order_of(broadcast_to(*more, target_.shape()), target_));
    }
  }

  /// Outside the whole inputs' entries, a cell is stored by some set of the broadcast inputs and by
  /// no others. Each set is tried on its own small shape, and only what then differs from the fill
  /// is broadcast. So a product with a broadcast operand never expands it.
  void include_joins(int first_untried, const std::vector<int>& members,
                     const std::optional<Tensor>& join) {
    for (int next = first_untried; next < std::ssize(inputs_); ++next) {
      if (inputs_[next].role != Role::broadcast) continue;
      const Tensor& own = *inputs_[next].cells;
      const Tensor ranked = reshape(own, with_rank(own.shape(), target_.rank()));
      const Tensor stored = join ? backend::cells_of_both(*join, ranked) : ranked;
      if (stored.nnz() == 0) continue;
      const std::vector<int> set = joined(members, {next});
      include_broadcast(Background(function_, sources(set), dense_shape_, stored));
      include_joins(next + 1, set, stored);
    }
  }

  Tensor evaluate() const {
    std::vector<Array> values;
    values.reserve(inputs_.size());
    for (const auto& [role, fill, own] : inputs_) {
      if (role == Role::constant) {
        values.push_back(fill);
      } else {
        values.push_back(role == Role::whole ? backend::line_up(*own, *cells_)
                                             : backend::values_at(*own, *cells_));
      }
    }
    const Array results = backend::beside(first_, function_(values));
    const Scalar fill = fill_.value_or(zero_of(results.dtype()));
    if (results.size() != cells_->nnz() || results.dtype() != fill.dtype()) {
      throw InvalidArgument("the function must give one ", fill.dtype(), " for each cell");
    }
    return relayout_pruned(with_entry_values(*cells_, results, fill), target_);
  }

  const ArrayFunction& function_;
  Layout target_;
  const Tensor& first_;  // All are on its device.
  std::vector<Input> inputs_;
  bool has_array_ = false;
  bool has_sparse_ = false;  // Some tensor has cells that hold its fill.
  bool has_unheld_fill_ = false;
  Shape dense_shape_;
  std::optional<Scalar> fill_;
  std::optional<Tensor> cells_;  // All where the result may differ from the fill, in its order.
};

bool can_merge(const Tensor* a, const Tensor* b) {
  return a != nullptr && b != nullptr && a->shape() == b->shape() && !shares_structure(*a, *b) &&
         stores_every_cell(*a) == stores_every_cell(*b);
}

}  // namespace

Dtype dtype_of_argument(const Argument& argument) {
  if (const auto* array = std::get_if<DenseArray>(&argument)) return array->cells.dtype();
  const auto* tensor = std::get_if<Tensor>(&argument);
  return tensor != nullptr ? tensor->dtype() : std::get<Scalar>(argument).dtype();
}

Tensor apply_function(const ArrayFunction& function, std::span<const Argument> arguments) {
  return Application(function, arguments).run();
}

Tensor choose(const Argument& condition, const Argument& x, const Argument& y, Dtype dtype) {
  const auto select = [&](const std::vector<Array>& values) {
    return backend::select(values[0], values[1], values[2], dtype);
  };
  std::array arguments{condition, x, y};
  // A column and a row would be tried in every pair. But the choice that the condition's fill
  // rejects only matters at the condition's entries, so it is first cut down to those.
  const auto* mask = std::get_if<Tensor>(&condition);
  const Shape pair = broadcast_shapes(shape_of(x), shape_of(y));
  const auto is_stretched = [&](const Argument& one) {
    return cell_count(shape_of(one)) != cell_count(pair);
  };
  if (mask != nullptr && !is_small_result(pair) && is_stretched(x) && is_stretched(y)) {
    const Format format = result_layout(arguments).format();
    const int rejected = backend::is_zero(mask->fill_value()) ? 1 : 2;
    std::array alone = arguments;
    alone[3 - rejected] = zero_of(dtype);
    arguments[rejected] = apply_function(select, alone);
    return asformat(apply_function(select, arguments), format);
  }
  return apply_function(select, arguments);
}

Tensor apply_function(Unary function, const Tensor& tensor) {
  return apply_function([&](const auto& values) { return backend::evaluate(function, values[0]); },
                        std::array{Argument(tensor)});
}

Tensor apply_function(Binary function, const Argument& first, const Argument& second) {
  const backend::BinaryKernel kernel(function, dtype_of_argument(first), dtype_of_argument(second));
  if (!can_merge(std::get_if<Tensor>(&first), std::get_if<Tensor>(&second))) {
    return apply_function(
        [&](const auto& values) { return backend::evaluate(kernel, values[0], values[1]); },
        std::array{first, second});
  }
  const auto& a = std::get<Tensor>(first);
  const auto& b = std::get<Tensor>(second);
  const Layout target = kept_layout(std::array{a, b}, a.shape());
  const Tensor left = astype(in_order_of(a, target), kernel.left);
  const Tensor right = astype(in_order_of(b, target), kernel.right);
  return backend::merge(kernel, left, right, target);
}

}  // namespace fibril
