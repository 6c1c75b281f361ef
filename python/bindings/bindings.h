// Declarations that the source files of fibril._core share. The module is private: the fibril
// package checks and converts its users' arguments, and calls it with exact types.
#pragma once

#include <fibril/fibril.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <nanobind/typing.h>

#include <memory>
#include <vector>

#include "callback.h"
#include "core/interrupt.h"
#include "gil.h"

namespace nb = nanobind;

namespace fibril::python {

/// `fibril.Tensor`. It is written in Python, as a subclass of the type that is bound here.
inline nb::handle tensor_class;

}  // namespace fibril::python

/// Every tensor that reaches Python is an instance of that subclass.
template <>
struct nb::detail::type_caster<fibril::Tensor> : type_caster_base<fibril::Tensor> {
  static constexpr auto Name = const_name("Tensor");  // NOLINT(readability-identifier-naming)

  static handle from_cpp(fibril::Tensor tensor, rv_policy /*unused*/,
                         cleanup_list* /*unused*/) noexcept {
    object instance = inst_alloc(fibril::python::tensor_class);
    new (inst_ptr<fibril::Tensor>(instance)) fibril::Tensor(std::move(tensor));
    inst_mark_ready(instance);
    return instance.release();
  }
};

namespace fibril::python {

using nb::literals::operator""_a;

/// Runs Python's signal handlers now and then, and stops the work if one raises.
struct Interruptible : Interruption {
  Interruptible()
      : Interruption([] {
          const GilHeld lock;
          if (park_if_ended(PyErr_CheckSignals) != 0) throw nb::python_error();
        }) {}
};

/// Lets other Python threads run during a call, and Ctrl-C stop it.
using Unlocked = nb::call_guard<Interruptible, GilReleased>;

/// A one-dimensional array of the caller's. It names its own dtype, since NumPy cannot export all.
struct View {
  ArrayView elements;
  std::shared_ptr<const void> owner;

  operator ArrayView() const { return elements; }

  /// Shares the elements, which must be contiguous.
  Array array() const {
    return {elements.dtype(), {owner, elements.address()}, elements.size(), elements.device()};
  }
};

inline std::vector<ArrayView> elements_of(const std::vector<View>& views) {
  return {views.begin(), views.end()};
}

/// For a result whose type depends on the arguments. The stubs call it `Any`.
inline nb::any anything(nb::object result) { return nb::steal<nb::any>(result.release()); }

/// Calls `work()` as an `Unlocked` binding would. A binding uses this if it must first read Python
/// objects with the GIL held.
template <class Work>
auto unlocked(Work work) {
  const Interruptible interruptible;
  const GilReleased released;
  return work();
}

using MaybeAxes = const std::optional<Axes>&;
using MaybeTensor = const std::optional<Tensor>&;
using MaybeFormat = const std::optional<Format>&;
using MaybeDtype = std::optional<Dtype>;

inline std::optional<ArrayView> elements_of(const std::optional<View>& view) {
  return view ? std::optional(view->elements) : std::nullopt;
}

using TensorClass = nb::class_<Tensor>;

void bind_operators(nb::module_& module, TensorClass& tensor);
void bind_keys(nb::module_& module, TensorClass& tensor);
void bind_device(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_format(nb::module_& module);
void bind_tensor(nb::module_& module);
void bind_create(nb::module_& module);
void bind_layout(nb::module_& module);
void bind_elementwise(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_products(nb::module_& module);
void bind_linalg(nb::module_& module);
void bind_sets(nb::module_& module);
void bind_frameworks(nb::module_& module);
void bind_joins(nb::module_& module);
void bind_verbs(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace fibril::python
