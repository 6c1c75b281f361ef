#include <fibril/print.h>

#include "core/tensor.h"
#include "core/text.h"

namespace fibril {

std::string to_string(const Tensor& tensor) {
  return cat("<fibril::Tensor shape=", tensor.shape(), " dtype=", tensor.dtype(),
             " nnz=", tensor.nnz(), " format='", tensor.format(),
             "' fill_value=", tensor.fill_value(), is_on_gpu(tensor) ? " device='cuda'>" : ">");
}

}  // namespace fibril
