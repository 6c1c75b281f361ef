#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {

Entries Entries::at(const Array& positions) const {
  Entries picked{columns, gather(values, positions)};
  for (Array& column : picked.columns) column = gather(column, positions);
  return picked;
}

Array Entries::flag_heads(int column_count) const {
  const Table<Column> table({columns.begin(), columns.begin() + column_count});
  const Column* compared = table.rows();
  const Array flags = allocate(Dtype::uint8, size());
  auto* is_head = elements<std::uint8_t>(flags);
  for_each_index(size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    bool differs = i == 0;
    for (int c = column_count - 1; c >= 0 && !differs; --c)
      differs = compared[c][i] != compared[c][i - 1];
    is_head[i] = differs;
  });
  return flags;
}

}  // namespace fibril::cuda
