#include "io/conform.h"

#include <fibril/layout.h>

#include "backend/cpu/entries/stored_entries.h"
#include "core/dtype.h"
#include "io/file_arrays.h"

namespace fibril::io {
namespace {

void check_values_fit(const Tensor& tensor, Dtype dtype, const Path& path) {
  if (!is_integer(dtype) && (is_complex(dtype) || !is_complex(tensor.dtype()))) return;
  blaming(path, [&] {
    tensor.fill_value().to(dtype);
    const Array values = tensor.data();
    for_each_part(values.size(), [&](Range part) {
      for (std::int64_t i = part.begin; i < part.end; ++i) {
        Scalar(values.dtype(), address_of(values, i)).to(dtype);
      }
    });
  });
}

}  // namespace

Tensor conform(Tensor tensor, const Path& path, const ReadOptions& options) {
  if (options.shape && options.shape != tensor.shape()) {
    if (options.shape->size() != tensor.shape().size() ||
        cpu::StoredEntries::of(tensor, {.windows = crop(tensor.shape(), *options.shape)}).size() !=
            tensor.nnz()) {
      throw parse_error(path, 0, "the file has shape ", tensor.shape(),
                        ", and its entries do not all lie inside shape ", *options.shape);
    }
    tensor = with_shape(tensor, *options.shape);
  }
  if (options.dtype && options.dtype != tensor.dtype()) {
    check_values_fit(tensor, *options.dtype, path);
    tensor = astype(tensor, *options.dtype);
  }
  return options.format ? asformat(tensor, *options.format) : tensor;
}

}  // namespace fibril::io
