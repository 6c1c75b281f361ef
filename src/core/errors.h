// Exceptions whose messages gain the name of the public operation as they propagate.
#pragma once

#include <fibril/errors.h>

#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "core/operation.h"
#include "core/text.h"

namespace fibril {

class Failure : public Error {
 public:
  const std::string& reason() const { return reason_; }
  void name_operation(std::string_view operation) { message_ = cat(operation, ": ", reason_); }

 protected:
  explicit Failure(std::string reason) : reason_(std::move(reason)), message_(reason_) {}
  const char* message() const { return message_.c_str(); }

 private:
  std::string reason_;
  std::string message_;
};

template <class Standard>
class Failed : public Standard, public Failure {
 public:
  template <class... Parts>
  [[gnu::cold]] explicit Failed(const Parts&... parts)
      : Standard(blank()), Failure(cat(parts...)) {}

  const char* what() const noexcept override { return message(); }

 private:
  static Standard blank() {
    if constexpr (std::default_initializable<Standard>) {
      return {};
    } else {
      return Standard("");
    }
  }
};

using InvalidArgument = Failed<std::invalid_argument>;
using OutOfRange = Failed<std::out_of_range>;
using Overflow = Failed<std::overflow_error>;
using OutOfMemory = Failed<std::bad_alloc>;

// In C++ these are plain invalid arguments. Python raises the errors that NumPy has for them.

struct BadAxis : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};

struct WrongType : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};

struct ZeroDivision : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};

/// Runs a public operation. Its errors carry the outermost name, which is the one the user called.
template <class Body>
auto as_operation(std::string_view name, Body body) {
  try {
    const Operation operation;
    if constexpr (requires(decltype(body())& result) { detach_from_files(result); }) {
      auto result = body();
      if (Operation::is_outermost()) detach_from_files(result);
      return result;
    } else {
      return body();
    }
  } catch (Failure& failure) {
    failure.name_operation(name);
    throw;
  } catch (const std::bad_alloc&) {
    throw detail::ErrorLike<std::bad_alloc>();
  }
}

}  // namespace fibril
