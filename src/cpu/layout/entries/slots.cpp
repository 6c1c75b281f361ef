#include "cpu/layout/entries/slots.h"

#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/stored_entries.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {

Array spread_over_slots(const Tensor& tensor, const Array& values, const Scalar& fill) {
  const std::int64_t count = tensor.storage().values().size();
  if (count == tensor.nnz()) return values;
  const Buffer slots = filled_buffer(fill, count);
  StoredEntries::of(tensor).spread(values, slots);
  return slots.array();
}

Tensor numbered(const Tensor& tensor) {
  const Scalar none = std::int64_t{-1};
  const Array numbers = spread_over_slots(tensor, iota(tensor.nnz()), none);
  return TensorState::make(layout_of(tensor), {levels_of(tensor), numbers}, none, tensor.nnz());
}

}  // namespace fibril::cpu
