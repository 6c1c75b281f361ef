// A .fib file in one piece of memory.
#pragma once

#include <string>

#include "io/fib.h"

namespace fibril::test {

inline std::string fib_bytes(const Tensor& tensor) {
  std::string bytes;
  for (const Array& piece : io::to_fib_pieces(tensor)) {
    bytes.append(static_cast<const char*>(piece.data()), piece.size());
  }
  return bytes;
}

inline Tensor from_fib_bytes(std::string_view bytes) {
  return io::from_fib_pieces({&bytes, 1}, "copy");
}

}  // namespace fibril::test
