#include <nanobind/stl/filesystem.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <filesystem>

#include "bindings.h"
#include "core/buffer.h"
#include "core/errors.h"
#include "core/thread_count.h"

namespace fibril::python {
namespace {

/// Messages may quote a path, whose bytes need not be UTF-8.
void raise(PyObject* type, const std::exception& error) {
  PyErr_SetObject(type, nb::steal(PyUnicode_DecodeFSDefault(error.what())).ptr());
}

template <class Thrown>
void translate(nb::handle type) {
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Thrown& error) {
          raise(static_cast<PyObject*>(python_type), error);
        }
      },
      type.ptr());
}

template <class Thrown>
void bind_error(nb::module_& module, const char* name, PyObject* base, const char* doc) {
  const std::string qualified = std::string("fibril.") + name;
  PyObject* type = PyErr_NewExceptionWithDoc(qualified.c_str(), doc, base, nullptr);
  module.attr(name) = nb::handle(type);
  translate<Thrown>(type);
}

void bind_errors(nb::module_& module) {
  translate<std::invalid_argument>(PyExc_ValueError);
  translate<WrongType>(PyExc_TypeError);
  translate<ZeroDivision>(PyExc_ZeroDivisionError);
  bind_error<ParseError>(module, "ParseError", PyExc_ValueError,
                         "A file is malformed or ambiguous.");
  bind_error<ConvergenceError>(module, "ConvergenceError", PyExc_RuntimeError,
                               "An iterative solver ran out of iterations.");
  bind_error<CapacityError>(module, "CapacityError", PyExc_ValueError,
                            "A builder was given more entries than its capacity.");
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*unused*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const BadAxis& error) {
      // NumPy is imported this late because the build imports the module where NumPy is absent.
      raise(nb::module_::import_("numpy.exceptions").attr("AxisError").ptr(), error);
    } catch (const std::filesystem::filesystem_error& error) {
      // This module's errno need not be Python's, since on Windows each has its own C library.
      const std::error_condition cause = error.code().default_error_condition();
      const nb::object name = nb::module_::import_("os").attr("fspath")(error.path1());
      const nb::object raised = nb::handle(PyExc_OSError)(cause.value(), cause.message(), name);
      PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
  });
}

}  // namespace

// threadpoolctl knows a library by the C symbols that it exports. fibril/_threads.py names these.
extern "C" NB_EXPORT int fibril_get_num_threads() { return get_num_threads(); }

extern "C" NB_EXPORT void fibril_set_num_threads(int count) {
  set_num_threads(std::clamp(count, 1, max_threads));
}

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // Workers of a pool or a cluster exit while they hold tensors.
  get_num_threads();             // Reads the environment now, before another thread may change it.
  bind_errors(module);
  bind_arrays(module);
  bind_format(module);
  bind_tensor(module);
  bind_create(module);
  bind_layout(module);
  bind_elementwise(module);
  bind_reductions(module);
  bind_products(module);
  bind_sets(module);
  bind_linalg(module);
  bind_frameworks(module);
  bind_joins(module);
  bind_verbs(module);
  bind_files(module);
  bind_device(module);

  module.attr("__version__") = FIBRIL_VERSION_STRING;
  module.def("set_num_threads", &set_num_threads, "count"_a);
  module.def("get_num_threads", &get_num_threads);
  module.def(
      "require_memory",
      [](std::uint64_t bytes, std::string_view purpose) { require_memory(bytes, purpose); },
      "bytes"_a, "purpose"_a);
}

}  // namespace fibril::python
