// Python functions that C++ calls back while the GIL is released, perhaps on a worker.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>

#include "gil.h"

namespace fibril::python {

template <class Result, class... Arguments>
class Callback {
 public:
  explicit Callback(nanobind::handle function)
      : function_(share_without_gil(nanobind::borrow(function))) {}

  Result operator()(Arguments... arguments) const {
    const GilHeld lock;
    const nanobind::tuple packed = nanobind::make_tuple(arguments...);
    const nanobind::object returned =
        nanobind::steal(park_if_ended(PyObject_CallObject, function_->ptr(), packed.ptr()));
    if (!returned.is_valid()) throw nanobind::python_error();
    if constexpr (!std::is_void_v<Result>) {
      auto result = nanobind::cast<Result>(returned);
      // The last owner of a NumPy array will let go of it without the GIL.
      if constexpr (requires { result.owner; }) result.owner = share_without_gil(result.owner);
      return result;
    }
  }

 private:
  std::shared_ptr<nanobind::object> function_;
};

}  // namespace fibril::python

NAMESPACE_BEGIN(NB_NAMESPACE)
namespace detail {

/// Every std::function that a binding takes holds a Callback, since nanobind's own wrapper is not
/// safe while the interpreter exits. The constraint gives this precedence over
/// <nanobind/stl/function.h>.
template <class Result, class... Arguments>
  requires true
struct type_caster<std::function<Result(Arguments...)>> {
  using ResultCaster = make_caster<std::conditional_t<std::is_void_v<Result>, void_type, Result>>;

  NB_TYPE_CASTER(std::function<Result(Arguments...)>, const_name("collections.abc.Callable[[") +
                                                          concat(make_caster<Arguments>::Name...) +
                                                          const_name("], ") + ResultCaster::Name +
                                                          const_name("]"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
    if (source.is_none()) return true;
    if (PyCallable_Check(source.ptr()) == 0) return false;
    value = fibril::python::Callback<Result, Arguments...>(source);
    return true;
  }
};

}  // namespace detail
NAMESPACE_END(NB_NAMESPACE)
