// Order statistics, running totals, and work on the stored entries.

#include "bindings.h"
#include "core/errors.h"
#include "ops/ragged.h"

namespace fibril::python {
namespace {

void bind_order(nb::module_& module) {
  using enum QuantileMethod;
  nb::enum_<QuantileMethod>(module, "QuantileMethod")
      .value("linear", linear)
      .value("lower", lower)
      .value("higher", higher)
      .value("nearest", nearest)
      .value("midpoint", midpoint)
      .value("inverted_cdf", inverted_cdf)
      .value("averaged_inverted_cdf", averaged_inverted_cdf)
      .value("closest_observation", closest_observation)
      .value("interpolated_inverted_cdf", interpolated_inverted_cdf)
      .value("hazen", hazen)
      .value("weibull", weibull)
      .value("median_unbiased", median_unbiased)
      .value("normal_unbiased", normal_unbiased);
  for (const auto& [name, function] : {std::pair{"sort", &sort}, {"argsort", &argsort}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, int axis, bool descending) {
          return call(tensor, {axis, descending});
        },
        Unlocked());
  }
  module.def(
      "median",
      [](const Tensor& tensor, const Axes& axes, bool keepdims, bool skip_nan) {
        return median(tensor, {axes, keepdims, skip_nan});
      },
      Unlocked());
  module.def(
      "quantile",
      [](const Tensor& tensor, const std::vector<double>& q, const Axes& axes, bool keepdims,
         bool skip_nan, QuantileMethod method,
         Dtype dtype) { return quantile(tensor, q, {axes, keepdims, skip_nan, method, dtype}); },
      Unlocked());
}

void bind_cumulative(nb::module_& module) {
  for (const auto& [name, function] : {std::pair{"cumsum", &cumsum},
                                       {"cumprod", &cumprod},
                                       {"cummin", &cummin},
                                       {"cummax", &cummax}}) {
    module.def(
        name,
        [call = function](const Tensor& tensor, int axis, MaybeDtype dtype, bool skip_nan,
                          bool include_initial) {
          return call(tensor, axis, {dtype, skip_nan, include_initial});
        },
        Unlocked());
  }
}

void bind_stored(nb::module_& module) {
  using MaybeCount = std::optional<std::int64_t>;
  nb::enum_<RankBy>(module, "RankBy")
      .value("by_value", RankBy::value)
      .value("by_magnitude", RankBy::magnitude);
  nb::enum_<Aggregate>(module, "Aggregate")
      .value("sum", Aggregate::sum)
      .value("prod", Aggregate::prod)
      .value("mean", Aggregate::mean)
      .value("min", Aggregate::min)
      .value("max", Aggregate::max)
      .value("var", Aggregate::var)
      .value("std", Aggregate::stddev)
      .value("count", Aggregate::count);
  module.def(
      "ragged_prod",
      [](const Tensor& tensor, int kept, const Tensor& cells, Dtype dtype) {
        return as_operation(
            "prod", [&] { return reduce_ragged(tensor, kept, cells, Reduction::prod, dtype); });
      },
      Unlocked());
  module.def("pattern", &pattern, Unlocked());
  module.def("softmax", &softmax, Unlocked());
  module.def(
      "topk",
      [](const Tensor& tensor, std::int64_t count, int axis) {
        const auto [values, indices] = topk(tensor, count, axis);
        return std::pair(values, indices);
      },
      Unlocked());
  module.def(
      "compact",
      [](const Tensor& tensor, int axis) {
        const auto [smaller, kept] = compact(tensor, axis);
        return std::pair(smaller, kept);
      },
      Unlocked());
  module.def("normalize", &normalize, Unlocked());
  module.def(
      "keep_largest",
      [](const Tensor& tensor, std::int64_t count, int axis, MaybeCount group, RankBy by) {
        return keep_largest(tensor, count, axis, {group, by});
      },
      "tensor"_a, "count"_a, "axis"_a, "group"_a.none(), "by"_a, Unlocked());
  module.def(
      "reduce_by",
      [](const Tensor& tensor, const View& keys, int axis, Aggregate how, MaybeCount size) {
        return reduce_by(tensor, keys, axis, {how, size});
      },
      "tensor"_a, "keys"_a, "axis"_a, "how"_a, "size"_a.none(), Unlocked());
}

}  // namespace

void bind_verbs(nb::module_& module) {
  bind_order(module);
  bind_cumulative(module);
  bind_stored(module);
}

}  // namespace fibril::python
