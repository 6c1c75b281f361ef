// The element-wise engine: it finds a result's fill and the cells to compute, and lines up their
// values for the function.
//
// Operands of the result's shape are computed at their entries. What the function gives at all the
// other cells is the *background*, which varies only as the arrays and broadcast operands do.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/apply.h"
#include "ops/background.h"

namespace fibril {

/// Whether the two hold the very same level arrays, as a tensor and a function of it often do.
bool shares_structure(const Tensor& a, const Tensor& b);

/// Says that some arguments have no effect wherever the first one holds its fill, as the choice
/// that a condition rejects has none. They are then only read at its entries.
struct Gate {
  std::vector<int> shut_out{};
  bool was_array = false;  ///< Whether the first argument stands for an array.
};

class Application {
 public:
  Application(const ArrayFunction& function, std::span<const Operand> arguments, Layout target,
              const Gate& gate = {});

  /// Call it once.
  Tensor run();

  /// After `run`: whether some cell that no operand stores has become NaN, although no operand is
  /// NaN there.
  bool has_made_nan() const;

 private:
  /// How an argument bears on which cells the result stores.
  enum class Role : std::uint8_t {
    constant,   ///< A number, or a tensor without entries.
    whole,      ///< It has the result's shape, and its entries are computed where they are.
    broadcast,  ///< Its entries are repeated only where they make a difference.
    dense,      ///< It has a value for every cell of its own shape.
    passive,    ///< It is looked up at the cells that the others decide on.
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
  Tensor empty(const Scalar& fill) const;

  std::vector<Array> fills() const;
  std::optional<Scalar> function_of_fills() const;
  Scalar fill_of_no_cells() const;

  void densify_crowded();
  static void make_array(Input& input, bool may_shrink);
  bool is_read(const Input& input, const std::vector<int>& members) const;
  Shape dense_shape(const std::vector<int>& members) const;
  Background background(const std::vector<int>& members, std::optional<Tensor> listed) const;

  Tensor run_over_background(const std::optional<Scalar>& usual);
  void find_exceptions(const Scalar& fill, const std::vector<int>& members,
                       const std::optional<Tensor>& join, std::vector<Tensor>& found) const;
  Tensor run_on_every_cell(Dtype dtype, bool stays_zero);
  void include(const Tensor& more);
  Tensor evaluate(const std::optional<Scalar>& fill) const;

  const ArrayFunction& function_;
  Layout target_;
  Tensor first_;  // All are on its device.
  std::vector<Input> inputs_;
  bool has_array_;
  bool has_sparse_ = false;       // Some tensor has cells that hold its fill.
  std::optional<Tensor> stored_;  // The cells that the whole inputs store, in the result's order.
  std::optional<Tensor> cells_;   // Those, and any others where the result is not its fill.
  bool may_hold_nan_ = false;     // In the background.
};

}  // namespace fibril
