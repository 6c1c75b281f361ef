// Making a tensor.

#include "bindings.h"
#include "core/buffer.h"

namespace fibril::python {
namespace {

using LevelPair = std::pair<std::optional<View>, std::optional<View>>;

Tensor assemble_views(const Shape& shape, const Format& format, const std::vector<LevelPair>& pairs,
                      const View& values, const Scalar& fill, bool copy) {
  std::vector<LevelViews> levels;
  levels.reserve(pairs.size());
  for (const auto& [positions, coordinates] : pairs) levels.push_back({positions, coordinates});
  const auto owner = std::make_shared<std::pair<std::vector<LevelPair>, View>>(pairs, values);
  return assemble(shape, format, levels, values, {fill, copy, owner});
}

/// These bindings take no lock, because the Python `Builder` admits one thread at a time.
void bind_builder(nb::module_& module) {
  nb::class_<Builder>(module, "Builder")
      .def(
          "__init__",
          [](Builder* self, const Shape& shape, Dtype dtype, std::optional<std::int64_t> capacity) {
            new (self) Builder(shape, dtype, {capacity});
          },
          "shape"_a, "dtype"_a, "capacity"_a.none())
      .def_prop_ro("shape", &Builder::shape)
      .def_prop_ro("dtype", &Builder::dtype)
      .def_prop_ro("size", &Builder::size)
      .def_prop_ro("capacity", &Builder::capacity)
      .def_prop_ro("nbytes", &Builder::nbytes)
      .def("append", [](Builder& self, const Shape& coord,
                        const Scalar& value) { self.append(coord, value); })
      .def(
          "extend",
          [](Builder& self, const std::vector<View>& coords, const View& values) {
            self.extend(elements_of(coords), values);
          },
          Unlocked())
      .def("entry",
           [](const Builder& self, std::int64_t index) {
             Entry entry = self[index];
             return std::pair(std::move(entry.coord), entry.value);
           })
      .def("sort", &Builder::sort, Unlocked())
      .def("is_canonical", &Builder::is_canonical, Unlocked())
      .def("clear", &Builder::clear)
      .def(
          "finish",
          [](const Builder& self, const Format& format, Duplicates duplicates) {
            return self.finish({format, duplicates});
          },
          Unlocked());
}

}  // namespace

void bind_create(nb::module_& module) {
  nb::enum_<Duplicates>(module, "Duplicates")
      .value("sum", Duplicates::sum)
      .value("mean", Duplicates::mean)
      .value("first", Duplicates::first)
      .value("last", Duplicates::last)
      .value("min", Duplicates::min)
      .value("max", Duplicates::max)
      .value("error", Duplicates::error);
  nb::enum_<Order>(module, "Order").value("C", Order::row_major).value("F", Order::column_major);

  module.def(
      "from_coords",
      [](const std::vector<View>& coords, const View& values, const Shape& shape,
         const Format& format, std::optional<Dtype> dtype, Duplicates duplicates,
         const Scalar& fill, int value_axes, bool wants_inverse) {
        FromCoordsOptions options{format, dtype, duplicates, fill, value_axes};
        const Buffer inverse =
            wants_inverse ? Buffer(Dtype::int64, values.elements.size()) : Buffer();
        if (inverse) options.inverse.emplace(Dtype::int64, inverse.at(0), inverse.size());
        return std::pair(from_coords(elements_of(coords), values, shape, options),
                         inverse ? std::optional(inverse.array()) : std::nullopt);
      },
      "coords"_a, "values"_a, "shape"_a, "format"_a, "dtype"_a.none(), "duplicates"_a, "fill"_a,
      "value_axes"_a, "wants_inverse"_a, Unlocked());
  module.def(
      "bounding_shape",
      [](const std::vector<View>& coords) { return bounding_shape(elements_of(coords)); },
      Unlocked());
  module.def(
      "from_dense",
      [](const View& cells, const Shape& shape, const Format& format, Dtype dtype,
         const Scalar& fill,
         Order order) { return from_dense(cells, shape, {format, dtype, fill, order}); },
      Unlocked());
  module.def("assemble", &assemble_views, Unlocked());
  module.def(
      "full",
      [](const Shape& shape, const Scalar& value, Dtype dtype, const Format& format) {
        return full(shape, value, {dtype, format});
      },
      Unlocked());
  module.def(
      "eye",
      [](std::int64_t rows, std::int64_t columns, std::int64_t offset, Dtype dtype,
         const Format& format) { return eye(rows, columns, offset, {dtype, format}); },
      Unlocked());
  module.def(
      "diags",
      [](const std::vector<View>& diagonals, const std::vector<std::int64_t>& offsets,
         const Shape& shape, std::optional<Dtype> dtype, const Format& format) {
        return diags(elements_of(diagonals), offsets, shape, {dtype, format});
      },
      "diagonals"_a, "offsets"_a, "shape"_a, "dtype"_a.none(), "format"_a, Unlocked());
  module.def(
      "random",
      [](const Shape& shape, std::int64_t nnz, std::uint64_t seed, Dtype dtype,
         const Format& format) { return random(shape, nnz, {seed, dtype, format}); },
      Unlocked());
  bind_builder(module);
}

}  // namespace fibril::python
