#include "ops/application.h"

#include <fibril/join.h>
#include <fibril/layout.h>

#include <cmath>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "ops/cellwise.h"
#include "ops/fill.h"
#include "ops/majority.h"
#include "ops/relayout.h"

namespace fibril {
namespace {

Tensor first_tensor(std::span<const Operand> arguments) {
  const auto is_tensor = [](const Operand& one) { return std::holds_alternative<Tensor>(one); };
  return std::get<Tensor>(*std::ranges::find_if(arguments, is_tensor));
}

Array are_nan(const Array& values) { return compute(Binary::not_equal, values, values); }

bool holds_nan(const Array& values) {
  const Dtype dtype = values.dtype();
  if (is_complex(dtype)) return backend::holds_fill(are_nan(values), true);
  return is_inexact(dtype) && backend::holds_fill(values, Scalar(std::nan("")).to(dtype));
}

/// The number of true cells in `flags` once it is broadcast to `shape`.
Natural count_true(const Tensor& flags, const Shape& shape) {
  Natural count = backend::count_equal(flags.data(), true);
  if (flags.fill_value().as<bool>()) count += Natural::product(flags.shape()) - flags.nnz();
  for (const int axis : broadcast_axes(shape, flags.shape())) count *= shape[axis];
  return count;
}

}  // namespace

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

Application::Application(const ArrayFunction& function, std::span<const Operand> arguments,
                         Layout target, const Gate& gate)
    : function_(function),
      target_(std::move(target)),
      first_(first_tensor(arguments)),
      has_array_(gate.was_array) {
  inputs_.reserve(arguments.size());
  for (const Operand& argument : arguments) inputs_.push_back(input_of(argument));
  // A tensor that stores every cell acts as an array, but only if another operand has unstored
  // cells.
  for (std::size_t k = 0; k < inputs_.size() && !has_sparse_; ++k) {
    const auto* tensor = std::get_if<Tensor>(&arguments[k]);
    if (tensor != nullptr && is_whole(*tensor)) inputs_[k].role = Role::whole;
  }
  has_array_ |= has_role(Role::dense);
  close_gate(gate.shut_out);
}

Application::Input Application::input_of(const Operand& argument) {
  if (const auto* number = std::get_if<Scalar>(&argument)) {
    return {Role::constant, array_of(*number)};
  }
  const auto* array = std::get_if<DenseView>(&argument);
  const Tensor& tensor = array != nullptr ? array->cells : std::get<Tensor>(argument);
  require_same_device(tensor.device(), first_.device());
  const Array fill = array_of(tensor.fill_value());
  if (stores_every_cell(tensor)) return {Role::dense, fill, tensor};
  has_sparse_ = true;
  if (tensor.nnz() == 0) return {Role::constant, fill};
  return {is_whole(tensor) ? Role::whole : Role::broadcast, fill, tensor};
}

void Application::close_gate(const std::vector<int>& shut_out) {
  const Role gate = inputs_[0].role;
  const bool decides_alone = shut_out.size() + 1 == inputs_.size();
  for (const int k : shut_out) {
    Input& input = inputs_[k];
    input.is_shut_out = true;
    const bool is_background = input.role == Role::dense || input.role == Role::broadcast;
    const bool is_moot = is_background || (input.role == Role::whole && decides_alone);
    if (is_moot && (gate == Role::whole || gate == Role::constant)) input.role = Role::passive;
  }
}

bool Application::is_whole(const Tensor& tensor) const {
  return with_rank(tensor.shape(), target_.rank()) == target_.shape();
}

bool Application::has_role(Role role) const {
  return std::ranges::count(inputs_, role, &Input::role) > 0;
}

bool Application::stores_all() const {
  return cell_count(target_.shape()) == (stored_ ? stored_->nnz() : 0);
}

Natural Application::unstored_cells() const {
  return Natural::product(target_.shape()) - (stored_ ? stored_->nnz() : 0);
}

Tensor Application::empty(const Scalar& fill) const {
  return backend::beside(first_, full(target_.shape(), fill, {.format = target_.format()}));
}

Tensor Application::run(const backend::BinaryKernel* kernel) {
  kernel_ = is_on_gpu(first_) ? nullptr : kernel;
  if (cell_count(target_.shape()) == 0) return empty(fill_of_no_cells());
  for (Input& input : inputs_) {
    if (input.role == Role::whole) include(*(input.cells = in_order_of(*input.cells, target_)));
  }
  stored_ = cells_;
  const bool has_background = has_role(Role::dense) || has_role(Role::broadcast);
  if (stores_all()) {
    const bool has_fills = !has_background && !has_array_;
    return evaluate_and_prune(has_fills ? function_of_fills() : std::nullopt);
  }
  const std::optional<Scalar> usual = has_role(Role::dense) ? std::nullopt : function_of_fills();
  if (has_background) return run_over_background(usual);
  may_hold_nan_ = holds_nan(array_of(*usual));
  return cells_ ? evaluate_and_prune(usual) : empty(*usual);
}

// Fills

std::vector<Array> Application::fills() const {
  std::vector<Array> arrays;
  arrays.reserve(inputs_.size());
  for (const Input& input : inputs_) arrays.push_back(input.fill);
  return arrays;
}

/// The function of the inputs' fills. Returns nullopt if the function throws on fills that no cell
/// holds, as an integer power does on a negative exponent. If the function also refuses real cells,
/// it throws again when those are computed.
std::optional<Scalar> Application::function_of_fills() const {
  try {
    return backend::first_of(function_(fills()));
  } catch (const std::exception&) {
    if (!stores_all()) throw;
    return std::nullopt;
  }
}

Scalar Application::fill_of_no_cells() const {
  const auto is_array = [](const Input& input) { return input.cells && input.cells->nnz() > 0; };
  const bool has_fills = std::ranges::none_of(inputs_, is_array);
  if (const std::optional<Scalar> usual = has_fills ? function_of_fills() : std::nullopt) {
    return *usual;
  }
  std::vector<Array> nothing = fills();
  for (Array& array : nothing) array = Buffer(array.dtype(), 0).array();
  return zero_of(function_(nothing).dtype());
}

// The background

/// Treats as dense each broadcast tensor that stores a large share of its cells. Only such a tensor
/// can make most of the result differ from the function of the fills, and its dense form is small.
void Application::densify_crowded() {
  const auto count = std::ranges::count(inputs_, Role::broadcast, &Input::role);
  for (Input& input : inputs_) {
    if (input.role != Role::broadcast) continue;
    const std::optional<std::int64_t> cells = cell_count(input.cells->shape());
    if (cells && *cells / (2 * count) <= input.cells->nnz()) input.role = Role::dense;
  }
}

/// Gives the input dense levels. With `may_shrink`, an input whose cells are all equal shrinks to
/// one cell. Where a column is broadcast against a row, that may avoid visiting every pair.
void Application::make_array(Input& input, bool may_shrink) {
  Tensor& cells = *input.cells;
  if (!layout_of(cells).is_dense() || !stores_every_cell(cells)) {
    cells = dense_tensor(to_dense(cells), cells.shape(), cells.fill_value());
  }
  const Array& values = cells.storage().values();
  if (may_shrink && backend::is_uniform(values)) {
    cells = dense_tensor(part_of(values, 0, 1), {}, cells.fill_value());
  }
}

/// Whether an input has any effect at the cells that the broadcast inputs in `members` store, and
/// the other broadcast inputs do not.
bool Application::is_read(const Input& input, const std::vector<int>& members) const {
  const bool is_gate_open = inputs_[0].role == Role::dense || (!members.empty() && members[0] == 0);
  return !input.is_shut_out || is_gate_open;
}

Shape Application::dense_shape(const std::vector<int>& members) const {
  Shape shape(target_.rank(), 1);
  for (const Input& input : inputs_) {
    if (input.role != Role::dense || !is_read(input, members)) continue;
    shape = broadcast_shapes(shape, input.cells->shape());
  }
  return shape;
}

/// The background in which the dense inputs and `members` are looked up, and all other inputs hold
/// their fills.
Background Application::background(const std::vector<int>& members,
                                   std::optional<Tensor> listed) const {
  std::vector<Background::Source> sources;
  sources.reserve(inputs_.size());
  for (const Input& input : inputs_) {
    const bool is_looked_up = input.role == Role::dense && is_read(input, members);
    sources.push_back(is_looked_up ? Background::Source(*input.cells) : input.fill);
  }
  for (const int k : members) sources[k] = *inputs_[k].cells;
  return {function_, std::move(sources), dense_shape(members), std::move(listed)};
}

/// Whether the background is a built-in function of one array and of constants.
bool Application::is_built_in_on_one_array() const {
  return kernel_ != nullptr && !has_role(Role::broadcast) &&
         std::ranges::count(inputs_, Role::dense, &Input::role) == 1;
}

/// The value of a built-in function at every unstored cell, if that is one value, as when a tensor
/// is scaled by a finite array. Finding out takes one pass over the array, and writes nothing.
std::optional<Scalar> Application::uniform_background() const {
  if (!is_built_in_on_one_array()) return std::nullopt;
  const auto values_of = [](const Input& input) {
    return input.role == Role::dense ? input.cells->storage().values() : input.fill;
  };
  const Array left = values_of(inputs_[0]);
  const Array right = values_of(inputs_[1]);
  const Scalar first = (*kernel_)(backend::first_of(left), backend::first_of(right));
  if (!kernel_->always_gives(first, left, right)) return std::nullopt;
  return backend::is_zero(first) ? zero_of(first.dtype()) : first;
}

/// Guesses the fill from a sample, and lists the cells that differ from it. If those are under half
/// of the unstored cells, the guess is the majority value. Otherwise the result is so full that
/// computing every cell costs no more, and the majority is then counted exactly. So the sample
/// affects only the cost, and never the result.
Tensor Application::run_over_background(const std::optional<Scalar>& usual) {
  const bool stays_zero = !has_array_ && backend::is_zero(*usual);
  if (!stays_zero) densify_crowded();
  const bool are_several = std::ranges::count(inputs_, Role::dense, &Input::role) > 1;
  for (Input& input : inputs_) {
    if (input.role == Role::dense) make_array(input, are_several);
  }

  if (const std::optional<Scalar> everywhere = uniform_background()) {
    may_hold_nan_ = holds_nan(array_of(*everywhere));
    return cells_ ? evaluate_and_prune(everywhere) : empty(*everywhere);
  }
  const Background plain = background({}, std::nullopt);
  Scalar fill = backend::guess_majority(plain.sample());
  if (backend::is_zero(fill) && !stays_zero) fill = zero_of(fill.dtype());
  if (plain.share_differing_from(fill) > 0.25) return run_on_every_cell(plain, stays_zero);
  std::vector<Tensor> exceptions;
  if (auto some = plain.differing_from(fill)) exceptions.push_back(*std::move(some));
  find_exceptions(fill, {}, std::nullopt, exceptions);

  Natural differing;
  for (const Tensor& some : exceptions)
    differing += repeats_in(target_.shape(), some.shape()) * some.nnz();
  if (differing * 2 >= unstored_cells()) return run_on_every_cell(plain, stays_zero);
  require_memory(differing * (itemsize(fill.dtype()) + (8 * target_.rank())),
                 cat("a result that differs from its fill in ", differing, " cells"),
                 advice_for_dense_results);
  may_hold_nan_ = holds_nan(array_of(fill));
  for (const Tensor& some : exceptions) {
    may_hold_nan_ = may_hold_nan_ || holds_nan(some.data());
    include(in_order_of(broadcast_to(some, target_.shape()), target_));
  }
  return cells_ ? evaluate_and_prune(fill) : empty(fill);
}

/// Outside the entries of the `whole` inputs, each cell is stored by some subset of the broadcast
/// inputs. Each subset is evaluated on its own small shape, and only the cells that differ from the
/// fill are broadcast. So multiplying by a broadcast operand never expands that operand.
void Application::find_exceptions(const Scalar& fill, const std::vector<int>& members,
                                  const std::optional<Tensor>& join,
                                  std::vector<Tensor>& found) const {
  for (int next = members.empty() ? 0 : members.back() + 1; next < std::ssize(inputs_); ++next) {
    if (inputs_[next].role != Role::broadcast || !is_read(inputs_[next], members)) continue;
    const Tensor& own = *inputs_[next].cells;
    const Tensor ranked = reshape(own, with_rank(own.shape(), target_.rank()));
    const Tensor listed = join ? backend::cells_of_both(*join, ranked) : ranked;
    if (listed.nnz() == 0) continue;
    const std::vector<int> set = joined(members, {next});
    if (auto some = background(set, listed).differing_from(fill)) found.push_back(*std::move(some));
    find_exceptions(fill, set, listed, found);
  }
}

/// The background at every cell of the dense and broadcast inputs, in an array that may be written.
Array Application::every_background_cell(const Background& plain) {
  if (is_built_in_on_one_array()) return plain.every_cell_at_once();
  for (Input& input : inputs_) {
    if (input.role != Role::dense && input.role != Role::broadcast) continue;
    input.role = Role::dense;
    make_array(input, false);
  }
  return backend::beside(first_, background({}, std::nullopt).every_cell());
}

Tensor Application::run_on_every_cell(const Background& plain, bool stays_zero) {
  const Shape& shape = target_.shape();
  require_memory(Natural::product(shape) * itemsize(plain.sample().dtype()),
                 cat("a result that is dense, of shape ", shape, ","), advice_for_dense_results);
  const Array values = every_background_cell(plain);
  const Shape own = dense_shape({});
  may_hold_nan_ = holds_nan(values);

  // Most arrays repeat too little for any value to have half of the votes, which one pass shows.
  const Natural repeats = repeats_in(shape, own);
  const Array ballots = backend::on_cpu(values);
  const bool needs_count = repeats * backend::most_copies(ballots) * 2 >= unstored_cells();
  Votes votes;
  if (needs_count) votes.add(ballots, repeats, stored_ ? entries_under(own, *stored_) : Array());
  const std::optional<Scalar> majority = votes.majority();
  const Scalar fill = majority && !stays_zero ? *majority : zero_of(values.dtype());
  const bool is_dense = !needs_count || (!majority && !votes.has_half(fill));

  Array cells = backend::values_in(dense_tensor(values, own, fill), shape, {0, *cell_count(shape)});
  if (cells_) cells = backend::write_over(cells, evaluate(fill));
  return is_dense ? dense_tensor(cells, shape, fill)
                  : from_dense(cells, shape, {.format = target_.format(), .fill_value = fill});
}

// The entries

void Application::include(const Tensor& more) {
  if (!cells_) {
    cells_ = more;
  } else if (more.nnz() > 0 && !stores_every_cell(*cells_) && !shares_structure(*cells_, more)) {
    cells_ = backend::cells_of_either(*cells_, more, target_);
  }
}

/// Each input's values at the entries of `cells_`.
std::vector<Array> Application::values_at_entries() const {
  std::vector<Array> values;
  values.reserve(inputs_.size());
  for (const Input& input : inputs_) {
    if (input.role == Role::constant) {
      values.push_back(input.fill);
    } else if (input.role == Role::whole || shares_structure(*input.cells, *cells_)) {
      values.push_back(backend::line_up(*input.cells, *cells_));
    } else {
      values.push_back(backend::values_at(*input.cells, *cells_));
    }
  }
  return values;
}

/// The function at each entry of `cells_`, with nothing pruned. The result's fill defaults to zero.
Tensor Application::evaluate(const std::optional<Scalar>& fill) const {
  Array results = backend::beside(first_, function_(values_at_entries()));
  // A function may give back one of its arguments, and a caller's array is only borrowed.
  const auto is_given_back = [&](const Input& input) {
    return input.cells && input.role != Role::whole &&
           input.cells->storage().values().address() == results.address();
  };
  if (std::ranges::any_of(inputs_, is_given_back)) {
    results = backend::cast_array(results, results.dtype());
  }
  const Scalar chosen = fill.value_or(zero_of(results.dtype()));
  require_cells(results, cells_->nnz(), chosen.dtype());
  return backend::with_entry_values(*cells_, results, chosen);
}

Tensor Application::evaluate_and_prune(const std::optional<Scalar>& fill) const {
  if (kernel_ == nullptr) return relayout_pruned(evaluate(fill), target_);
  const Scalar chosen = fill.value_or(zero_of(kernel_->result));
  const std::vector<Array> values = values_at_entries();
  backend::FillWatch watch(chosen);
  const Array results = (*kernel_)(values[0], values[1], &watch);
  return relayout_pruned_if(watch.has_seen_fill(),
                            backend::with_entry_values(*cells_, results, chosen), target_);
}

/// Tests only the background for new NaNs, and looks for one at a cell that no operand stores.
bool Application::has_made_nan() const {
  if (!may_hold_nan_ || !has_sparse_) return false;
  const ArrayFunction is_new_nan = [&](const std::vector<Array>& values) {
    const backend::BinaryKernel only_second(Binary::less, Dtype::bool_, Dtype::bool_);
    Array flags = are_nan(function_(values));
    for (const Array& operand : values) {
      flags = backend::evaluate(only_second, are_nan(operand), flags);
    }
    return flags;
  };
  std::vector<Operand> arguments;
  Gate gate;
  Shape shape;
  for (const Input& input : inputs_) {
    if (input.is_shut_out) gate.shut_out.push_back(static_cast<int>(arguments.size()));
    if (input.role == Role::dense || input.role == Role::broadcast) {
      arguments.emplace_back(*input.cells);
      shape = broadcast_shapes(shape, input.cells->shape());
    } else {
      arguments.emplace_back(backend::first_of(input.fill));
    }
  }
  if (!has_role(Role::dense) && !has_role(Role::broadcast)) {
    return backend::first_of(is_new_nan(fills())).as<bool>();
  }
  const Tensor flags = Application(is_new_nan, arguments, {shape, Format()}, gate).run();
  const Natural flagged = count_true(flags, target_.shape());
  if (flagged == Natural(0) || !stored_) return flagged > Natural(0);
  return flagged > Natural(backend::count_equal(backend::values_at(flags, *stored_), true));
}

}  // namespace fibril
