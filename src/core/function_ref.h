// A callable that is borrowed, where std::function would copy it and allocate.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace fibril {

template <class Signature>
class FunctionRef;

/// Use this type for parameters. It must not outlive the callable that it was made from.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <std::invocable<Arguments...> Callable>
    requires(!std::same_as<std::remove_cvref_t<Callable>, FunctionRef>)
  FunctionRef(Callable&& callable)  // NOLINT(bugprone-forwarding-reference-overload)
      : callable_(std::addressof(callable)), call_(&call<std::remove_reference_t<Callable>>) {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  template <class Callable>
  static Result call(const void* callable, Arguments... arguments) {
    return static_cast<Result>((*static_cast<Callable*>(const_cast<void*>(callable)))(
        std::forward<Arguments>(arguments)...));
  }

  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace fibril
