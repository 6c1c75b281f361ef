#include "cpu/kernels/fibers.h"

#include "core/layout.h"
#include "cpu/simd/values.h"

namespace fibril::fibers {

Fibers narrowed(Fibers source) {
  for (Array* indices : {&source.starts, &source.inner}) {
    if (indices->dtype() != Dtype::int32) *indices = cpu::cast_array(*indices, Dtype::int32);
  }
  return source;
}

Fibers single_fiber(Array inner, Array values, std::int64_t extent) {
  const std::int64_t entries = values.size();
  return {cpu::one_run_of(entries), std::move(inner), std::move(values), extent};
}

Array starts_of_run(Indices starts, Range fibers) {
  const std::int64_t first = starts[fibers.begin];
  const Buffer own(index_dtype(starts[fibers.end] - first), fibers.size() + 1);
  copy_shifted(starts + fibers.begin, own.size(), -first, own);
  return own.array();
}

Array every_nth_start(const Array& starts, std::int64_t step) {
  if (step == 1) return starts;
  return cpu::cast_array({starts.dtype(), starts.data(), ((starts.size() - 1) / step) + 1, step},
                         starts.dtype());
}

}  // namespace fibril::fibers
