// The element-wise engine. It finds a result's fill and the cells to compute, and gathers the
// operands' values at those cells for the function.
//
// The function is computed at the entries of the operands that have the result's shape. Its value
// at all other cells is the *background*, which depends only on the dense and broadcast operands.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/apply.h"
#include "ops/background.h"

namespace fibril {

/// Whether two tensors share their level arrays in memory, as a tensor and an element-wise function
/// of it often do.
bool shares_structure(const Tensor& a, const Tensor& b);

/// Lists the arguments that have no effect wherever the first argument holds its fill. For example,
/// `x` has no effect in `where(mask, x, y)` wherever the mask is false. The listed arguments need
/// to be read only at the first argument's entries.
struct Gate {
  std::vector<int> shut_out{};
  bool was_array = false;  ///< Whether the first argument was made from a dense array.
};

class Application {
 public:
  Application(const ArrayFunction& function, std::span<const Operand> arguments, Layout target,
              const Gate& gate = {});

  /// Computes the result. Call `run` only once. If the function is a built-in one, passing its
  /// `kernel` saves a pass over the results.
  Tensor run(const backend::BinaryKernel* kernel = nullptr);

  /// After `run`: whether some cell that no operand stores has become NaN, although no operand is
  /// NaN there.
  bool has_made_nan() const;

 private:
  /// How an argument affects which cells the result stores.
  enum class Role : std::uint8_t {
    constant,   ///< A number, or a tensor without entries.
    whole,      ///< A tensor of the result's shape. The function is computed at its entries.
    broadcast,  ///< A smaller tensor. Its entries are repeated only where they change the result.
    dense,      ///< An operand with a value for every cell of its own shape.
    passive,    ///< An operand that is only read at the cells that the other operands select.
  };

  struct Input {
    Role role;
    Array fill;
    std::optional<Tensor> cells{};
    bool is_shut_out = false;
  };

  Input input_of(const Operand& argument);
  void close_gate(const std::vector<int>& shut_out);
  bool is_whole(const Tensor& tensor) const;
  bool has_role(Role role) const;
  bool stores_all() const;
  Natural unstored_cells() const;
  Tensor empty(const Scalar& fill) const;

  std::vector<Array> fills() const;
  std::optional<Scalar> function_of_fills() const;
  Scalar fill_of_no_cells() const;

  void densify_crowded();
  static void make_array(Input& input, bool may_shrink);
  bool is_read(const Input& input, const std::vector<int>& members) const;
  Shape dense_shape(const std::vector<int>& members) const;
  Background background(const std::vector<int>& members, std::optional<Tensor> listed) const;

  bool is_built_in_on_one_array() const;
  std::optional<Scalar> uniform_background() const;
  Tensor run_over_background(const std::optional<Scalar>& usual);
  void find_exceptions(const Scalar& fill, const std::vector<int>& members,
                       const std::optional<Tensor>& join, std::vector<Tensor>& found) const;
  Array every_background_cell(const Background& plain);
  Tensor run_on_every_cell(const Background& plain, bool stays_zero);
  void include(const Tensor& more);
  std::vector<Array> values_at_entries() const;
  Tensor evaluate(const std::optional<Scalar>& fill) const;
  Tensor evaluate_and_prune(const std::optional<Scalar>& fill) const;

  const ArrayFunction& function_;
  const backend::BinaryKernel* kernel_ = nullptr;
  Layout target_;
  Tensor first_;  // The first tensor argument. All tensor arguments are on its device.
  std::vector<Input> inputs_;
  bool has_array_;
  bool has_sparse_ = false;       // Whether some tensor argument has unstored cells.
  std::optional<Tensor> stored_;  // The cells that the `whole` inputs store, in the result's order.
  std::optional<Tensor> cells_;   // `stored_`, plus any other cells that differ from the fill.
  bool may_hold_nan_ = false;     // Whether the background may hold NaN.
};

}  // namespace fibril
