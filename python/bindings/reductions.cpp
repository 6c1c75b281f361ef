// Reductions and statistics.
#include "bindings.h"

namespace fibril::python {
namespace {

/// Picks the overload of a reduction that takes options.
template <class Options>
using Reducer = std::pair<const char*, Tensor (*)(const Tensor&, const Options&)>;

void bind_totals(nb::module_& module) {
  for (const auto& [name, function] : {Reducer<AxesOptions>{"any", any},
                                       {"all", all},
                                       {"count_nonzero", count_nonzero},
                                       {"ptp", ptp}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, MaybeAxes axes, bool keepdims, MaybeTensor where) {
          return call(tensor, {axes, keepdims, where});
        },
        Unlocked());
  }
  for (const auto& [name, function] : {Reducer<ReduceOptions>{"sum", sum},
                                       {"prod", prod},
                                       {"min", min},
                                       {"max", max},
                                       {"mean", mean}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, MaybeAxes axes, bool keepdims, MaybeTensor where,
                          MaybeDtype dtype, bool skip_nan, std::optional<Scalar> initial) {
          return call(tensor, {axes, keepdims, dtype, skip_nan, where, initial});
        },
        Unlocked());
  }
  for (const auto& [name, function] : {Reducer<VarianceOptions>{"var", var}, {"std", stddev}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, MaybeAxes axes, bool keepdims, MaybeTensor where,
                          MaybeDtype dtype, bool skip_nan, double ddof) {
          return call(tensor, {axes, keepdims, dtype, skip_nan, ddof, where});
        },
        Unlocked());
  }
  for (const auto& [name, function] :
       {Reducer<AxisOptions>{"argmin", argmin}, {"argmax", argmax}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, std::optional<int> axis, bool keepdims,
                          bool skip_nan) { return call(tensor, {axis, keepdims, skip_nan}); },
        Unlocked());
  }
  for (const auto& [name, function] :
       {std::pair{"vector_norm", &vector_norm}, {"matrix_norm", &matrix_norm}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, double order, MaybeAxes axes, bool keepdims) {
          return call(tensor, order, {axes, keepdims});
        },
        Unlocked());
  }
}

void bind_statistics(nb::module_& module) {
  using MaybeView = const std::optional<View>&;
  module.def(
      "average",
      [](const Tensor& tensor, const Tensor& weights, MaybeAxes axes, bool keepdims) {
        const auto [means, totals] = average(tensor, weights, {axes, keepdims});
        return std::pair(means, totals);
      },
      Unlocked());
  module.def(
      "cov",
      [](const Tensor& rows, double ddof, MaybeView fweights, MaybeView aweights) {
        return cov(rows, {true, ddof, elements_of(fweights), elements_of(aweights)});
      },
      Unlocked());
  module.def("corrcoef", [](const Tensor& rows) { return corrcoef(rows); }, Unlocked());
}

}  // namespace

void bind_reductions(nb::module_& module) {
  bind_totals(module);
  bind_statistics(module);
}

}  // namespace fibril::python
