// A tensor whose arrays stay in a .fib file.
#pragma once

#include <memory>
#include <vector>

#include "core/tensor.h"
#include "io/mapped_file.h"

namespace fibril::io {

struct MappedLevel {
  MappedArray positions;
  MappedArray coordinates;
};

/// Checks only the arrays' lengths now, and their contents when they are used.
Tensor mapped_tensor(std::shared_ptr<const MappedFile> file, const Layout& layout,
                     std::vector<MappedLevel> levels, MappedArray values, const Scalar& fill);

}  // namespace fibril::io
