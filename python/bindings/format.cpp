#include "bindings.h"
#include "core/value_pins.h"

namespace fibril::python {

void bind_format(nb::module_& module) {
  nb::enum_<AxisPart>(module, "AxisPart")
      .value("whole", AxisPart::whole)
      .value("floordiv", AxisPart::floordiv)
      .value("mod", AxisPart::mod);

  nb::class_<Level>(module, "Level")
      .def_ro("axis", &Level::axis)
      .def_prop_ro("kind", [](const Level& self) { return to_string(self.kind); })
      .def_ro("unique", &Level::unique)
      .def_ro("part", &Level::part)
      .def_ro("block", &Level::block)
      .def_ro("slots", &Level::slots);

  nb::class_<Format>(module, "Format")
      .def(nb::init<std::string_view>(), "spelling"_a)
      .def_prop_ro("ndim", &Format::ndim)
      .def_prop_ro("levels", &Format::levels, nb::rv_policy::copy)
      .def("with_ndim", &Format::with_ndim, "ndim"_a)
      .def("unpinned", [](const Format& self) { return ValuePins().put_on(self.with_widths({})); })
      .def("equals", [](const Format& self, const Format& other) { return self == other; })
      .def("__str__", &Format::to_string);
}

}  // namespace fibril::python
