// The errors that have no standard counterpart. All others are std::invalid_argument,
// std::out_of_range, std::overflow_error, std::bad_alloc or std::system_error, or for a GPU
// std::runtime_error.
#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace fibril {

/// A builder was given more entries than its capacity.
class CapacityError : public std::length_error {
 public:
  using std::length_error::length_error;
};

/// A file is malformed or ambiguous. The message gives its path and, for text, the line.
class ParseError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace fibril
#pragma GCC visibility pop
