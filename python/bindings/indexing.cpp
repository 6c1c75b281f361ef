// Indexing, joining and moving.

#include <nanobind/stl/variant.h>

#include "bindings.h"
#include "ops/pieces.h"
#include "ops/relayout.h"

namespace fibril::python {
namespace {

using ViewIndex = std::variant<std::int64_t, Slice, View>;

std::vector<Index> indices_of(const std::vector<ViewIndex>& given) {
  std::vector<Index> indices;
  for (const ViewIndex& one : given) {
    indices.push_back(std::visit([](const auto& held) -> Index { return held; }, one));
  }
  return indices;
}

}  // namespace

void bind_indexing(nb::module_& module) {
  using End = std::optional<std::int64_t>;
  nb::class_<Slice>(module, "Slice")
      .def(nb::init<End, End, std::int64_t>(), "start"_a.none(), "stop"_a.none(), "step"_a);

  module.def("at", &at);
  module.def(
      "index",
      [](const Tensor& tensor, const std::vector<ViewIndex>& indices, const Format& format) {
        return index(tensor, indices_of(indices), {format});
      },
      Unlocked());
  module.def(
      "assign",
      [](const Tensor& tensor, const std::vector<ViewIndex>& indices, const Tensor& value) {
        return assign(tensor, indices_of(indices), value);
      },
      Unlocked());

  module.def("kept_format", [](const Tensor& tensor, const Shape& shape) {
    return Format(kept_layout({&tensor, 1}, shape).format());
  });
  module.def("refill", &refill, Unlocked());
  module.def(
      "place",
      [](const std::vector<Tensor>& pieces, const std::vector<Shape>& corners, const Shape& shape,
         const Scalar& fill) { return place_pieces(pieces, corners, {shape, Format()}, fill); },
      Unlocked());
  module.def("concatenate", &concatenate, Unlocked());
  module.def("broadcast_to", &broadcast_to, Unlocked());
  module.def(
      "diagonal",
      [](const Tensor& tensor, std::int64_t offset, int axis1, int axis2) {
        return diagonal(tensor, {offset, axis1, axis2});
      },
      Unlocked());
  module.def("tril", &tril, Unlocked());
  module.def("triu", &triu, Unlocked());
}

}  // namespace fibril::python
