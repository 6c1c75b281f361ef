#include "cuda/columns.cuh"
#include "cuda/entries.h"
#include "cuda/primitives.h"
#include "plan/keys.h"

namespace fibril::cuda {
namespace {

struct Field {
  Column column;
  int shift;
  std::uint64_t mask;
};

std::vector<Field> fields_of(const std::vector<Array>& columns, const KeyLayout& key, int word) {
  std::vector<Field> fields;
  for (std::size_t level = 0; level < columns.size(); ++level) {
    const KeyField& field = key.fields[level];
    if (field.word == word) fields.push_back({columns[level], field.shift, field.mask()});
  }
  return fields;
}

/// One word of the keys, for the entries in this order.
Array pack(const Entries& entries, const KeyLayout& key, int word, const Array& order) {
  const std::vector<Field> rows = fields_of(entries.columns, key, word);
  const Table<Field> table(rows);
  const Array keys = allocate(index_dtype_of_width(key.words[word].width()), entries.size());
  const Field* fields = table.rows();
  const int count = static_cast<int>(rows.size());
  const Column entry(order);
  const Column out(keys);
  for_each_index(entries.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    std::uint64_t packed = 0;
    for (int f = 0; f < count; ++f) {
      packed |= static_cast<std::uint64_t>(fields[f].column[entry[i]]) << fields[f].shift;
    }
    out.set(i, packed);
  });
  return keys;
}

/// For keys of one word.
std::vector<Array> unpack(const Array& keys, const KeyLayout& key, const Layout& layout) {
  std::vector<Array> columns;
  for (const std::int64_t size : layout.level_sizes())
    columns.push_back(allocate(index_dtype(size), keys.size()));
  const Table<Field> table(fields_of(columns, key, 0));
  const Field* fields = table.rows();
  const int count = layout.level_count();
  const Column in(keys);
  for_each_index(keys.size(), [=] FIBRIL_KERNEL(std::int64_t i) {
    const std::uint64_t packed = in[i];
    for (int f = 0; f < count; ++f)
      fields[f].column.set(i, (packed >> fields[f].shift) & fields[f].mask);
  });
  return columns;
}

}  // namespace

Entries sorted(const Entries& source, const Layout& layout, int levels) {
  const KeyLayout key = plan_keys(layout.level_sizes(), levels);
  if (key.sorted_bits() == 0 || source.size() <= 1) return source;

  // Where it can, the sort carries the entries themselves, which spares gathering them afterwards.
  const int width = itemsize(source.values.dtype());
  if (key.words.size() == 1 && (width == 4 || width == 8)) {
    Array keys = pack(source, key, 0, {});
    Array values = cast_array(source.values, source.values.dtype());
    sort_pairs(keys, values, key.words[0].lowest_sorted_bit, key.words[0].bits);
    return {unpack(keys, key, layout), values};
  }
  Array order = iota(source.size());
  for (int word = static_cast<int>(key.words.size()) - 1; word >= 0; --word) {
    if (key.words[word].sorted_bits() == 0) continue;
    Array keys = pack(source, key, word, order);
    sort_pairs(keys, order, key.words[word].lowest_sorted_bit, key.words[word].bits);
  }
  return source.at(order);
}

}  // namespace fibril::cuda
