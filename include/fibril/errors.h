// Errors. Each exception is a `fibril::Error`, and also one of the standard exceptions:
// std::invalid_argument, std::out_of_range, std::overflow_error, std::bad_alloc, std::system_error
// or std::runtime_error.
#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace fibril {

/// The base of every exception that Fibril throws.
class Error {
 public:
  virtual ~Error() = default;
  virtual const char* what() const noexcept = 0;
};

namespace detail {

/// A standard exception that is an `Error` too.
template <class Standard>
class ErrorLike : public Standard, public Error {
 public:
  using Standard::Standard;
  const char* what() const noexcept override { return Standard::what(); }
};

}  // namespace detail

/// A builder was given more entries than its capacity.
class CapacityError : public detail::ErrorLike<std::length_error> {
 public:
  using ErrorLike::ErrorLike;
};

/// A file is malformed or ambiguous. The message gives its path and, for text, the line.
class ParseError : public detail::ErrorLike<std::invalid_argument> {
 public:
  using ErrorLike::ErrorLike;
};

/// An iterative solver ran out of iterations.
class ConvergenceError : public detail::ErrorLike<std::runtime_error> {
 public:
  using ErrorLike::ErrorLike;
};

}  // namespace fibril
#pragma GCC visibility pop
