// Joining and moving.

#include "backend/backend.h"
#include "bindings.h"
#include "ops/fill.h"
#include "ops/move.h"

namespace fibril::python {
namespace {

using End = std::optional<std::int64_t>;

/// An index, the three numbers of a slice, or an array.
using Slices = std::variant<std::int64_t, std::tuple<End, End, std::int64_t>, View>;

Index index_of(const Slices& given) {
  if (const auto* one = std::get_if<std::int64_t>(&given)) return *one;
  if (const auto* array = std::get_if<View>(&given)) return array->elements;
  const auto& [start, stop, step] = std::get<1>(given);
  return Slice{start, stop, step};
}

void bind_repeats(nb::module_& module) {
  module.def("repeat", nb::overload_cast<const Tensor&, const Tensor&, int>(&repeat), Unlocked());
  module.def("tile", &tile, Unlocked());
  module.def("sliding_window_view", &sliding_window_view, Unlocked());
  module.def("broadcast_to", &broadcast_to, Unlocked());
  module.def("broadcast_arrays", &broadcast_arrays, Unlocked());
  module.def(
      "delete",
      [](const Tensor& tensor, const Slices& slices, int axis) {
        return delete_(tensor, index_of(slices), axis);
      },
      Unlocked());
  module.def(
      "insert",
      [](const Tensor& tensor, const Slices& before, const Tensor& values, int axis) {
        return insert(tensor, index_of(before), values, axis);
      },
      Unlocked());
}

}  // namespace

void bind_joins(nb::module_& module) {
  bind_repeats(module);
  module.def("refill", nb::overload_cast<const Tensor&, const Scalar&>(&refill), Unlocked());
  module.def("majority_fill", [](const std::vector<Tensor>& parts) {
    return majority_fill(parts, common_dtype(parts));
  });
  module.def("nonzero", &nonzero, Unlocked());
  module.def("flatnonzero", &flatnonzero, Unlocked());
  module.def("stack", &stack, Unlocked());
  module.def("split", &split, Unlocked());
  module.def("flip", &flip, "tensor"_a, "axes"_a.none(), Unlocked());
  module.def("roll", &roll, Unlocked());
  module.def("roll_cells", &roll_cells, Unlocked());
  module.def("argwhere", &argwhere, Unlocked());
  module.def("take_along_axis", &take_along_axis, Unlocked());
  module.def("vstack", &vstack, Unlocked());
  module.def("hstack", &hstack, Unlocked());
  module.def("block", &block, Unlocked());
  module.def("block_diag", &block_diag, Unlocked());
  module.def("unstack", &unstack, Unlocked());
  module.def("diag", &diag, Unlocked());
  nb::enum_<PadMode>(module, "PadMode")
      .value("constant", PadMode::constant)
      .value("edge", PadMode::edge)
      .value("wrap", PadMode::wrap)
      .value("reflect", PadMode::reflect)
      .value("symmetric", PadMode::symmetric)
      .value("minimum", PadMode::minimum)
      .value("maximum", PadMode::maximum)
      .value("mean", PadMode::mean)
      .value("linear_ramp", PadMode::linear_ramp);
  nb::class_<Margin>(module, "Margin")
      .def(nb::init<std::int64_t, Scalar, End>(), "width"_a, "value"_a, "sample"_a.none());
  module.def(
      "pad",
      [](const Tensor& tensor, const std::vector<std::pair<Margin, Margin>>& pairs, PadMode mode) {
        std::vector<std::array<Margin, 2>> margins;
        for (const auto& [before, after] : pairs) margins.push_back({before, after});
        return pad(tensor, margins, mode);
      },
      Unlocked());
  module.def(
      "place",
      [](const std::vector<Tensor>& pieces, const std::vector<Shape>& corners, const Shape& shape,
         const Scalar& fill) {
        return backend::place(refill(pieces, fill), corners, {shape, Format()}, fill);
      },
      Unlocked());
  module.def("concatenate", &concatenate, Unlocked());
  module.def(
      "diagonal",
      [](const Tensor& tensor, std::int64_t offset, int axis1, int axis2) {
        return diagonal(tensor, {offset, axis1, axis2});
      },
      Unlocked());
  module.def(
      "trace",
      [](const Tensor& tensor, std::int64_t offset, int axis1, int axis2, MaybeDtype dtype) {
        return trace(tensor, {offset, axis1, axis2}, dtype);
      },
      Unlocked());
  module.def("tril", &tril, Unlocked());
  module.def("triu", &triu, Unlocked());
}

}  // namespace fibril::python
