#include "ops/ragged.h"

#include <fibril/stored.h>

#include "backend/backend.h"
#include "ops/apply.h"

namespace fibril {

Tensor reduce_ragged(const Tensor& tensor, int kept, const Tensor& cells, Reduction reduction,
                     Dtype dtype) {
  const FoldOptions options{reduction, 1, tensor.fill_value()};
  const Tensor stored =
      backend::reduce_ragged(asformat(tensor, Format()), kept, cells, options, dtype);
  const Tensor unstored = apply_function(
      [&](const auto& counts) { return backend::reduce_unstored(counts[0], options, dtype); },
      std::array{Operand(cells)});
  return choose(pattern(stored), stored, unstored, dtype);
}

}  // namespace fibril
