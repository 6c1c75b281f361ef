// Which values occur, how often, and where they belong among others.
#include "bindings.h"

namespace fibril::python {

void bind_sets(nb::module_& module) {
  module.def(
      "unique",
      [](const Tensor& tensor, bool indices, bool inverse, bool counts, bool equal_nan) {
        const Unique found = unique(tensor, {indices, inverse, counts, equal_nan});
        return std::tuple(found.values, found.indices, found.inverse, found.counts);
      },
      Unlocked());
  module.def("isin", &isin, Unlocked());
  module.def(
      "bincount",
      [](const Tensor& vector, MaybeTensor weights, std::int64_t least) {
        return bincount(vector, {weights, least});
      },
      Unlocked());
  module.def(
      "histogram",
      [](const Tensor& tensor, const View& edges, MaybeTensor weights) {
        return histogram(tensor, edges, weights);
      },
      Unlocked());
  nb::enum_<Side>(module, "Side").value("left", Side::left).value("right", Side::right);
  module.def("searchsorted", &searchsorted, Unlocked());
}

}  // namespace fibril::python
