#include "cuda/columns.cuh"
#include "cuda/entries.h"
#include "cuda/primitives.h"
#include "plan/keys.h"

namespace fibril::cuda {
namespace {

struct Field {
  Column column;
  int shift = 0;
  std::uint64_t mask = 0;
};

Table<Field> fields_of(const std::vector<Array>& columns, const KeyLayout& key, int word) {
  Table<Field> fields;
  for (std::size_t level = 0; level < columns.size(); ++level) {
    const KeyField& field = key.fields[level];
    if (field.word == word) fields.push_back({columns[level], field.shift, field.mask()});
  }
  return fields;
}

/// One word of the keys, for the entries in this order.
Array pack(const Entries& entries, const KeyLayout& key, int word, const Array& order) {
  const Table<Field> fields = fields_of(entries.columns, key, word);
  const Array keys = allocate(index_dtype_of_width(key.words[word].width()), entries.size());
  const Column entry(order);
  const Column out(keys);
  for_each_batch(entries.size(), [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices from = entry[at];
    Batch<std::uint64_t> packed{};
    for (int f = 0; f < fields.size(); ++f) {
      const Indices coordinates = fields[f].column[from];
      for (int k = 0; k < batch_size; ++k) {
        packed[k] |= static_cast<std::uint64_t>(coordinates[k]) << fields[f].shift;
      }
    }
    out.set(at, packed);
  });
  return keys;
}

/// Splits keys of one word into a coordinate column for each level.
std::vector<Array> unpack(const Array& keys, const KeyLayout& key, const Layout& layout) {
  std::vector<Array> columns;
  for (const std::int64_t size : layout.level_sizes()) {
    columns.push_back(allocate(index_dtype(size), keys.size()));
  }
  const Table<Field> fields = fields_of(columns, key, 0);
  const Column in(keys);
  for_each_batch(keys.size(), [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices packed = in[at];
    for (int f = 0; f < fields.size(); ++f) {
      const Field& field = fields[f];
      field.column.set(at, each([&](int k) {
                         return (static_cast<std::uint64_t>(packed[k]) >> field.shift) & field.mask;
                       }));
    }
  });
  return columns;
}

}  // namespace

Entries sorted(const Entries& source, const Layout& layout, int levels) {
  const KeyLayout key = plan_keys(layout.level_sizes(), levels);
  if (key.sorted_bits() == 0 || source.size() <= 1) return source;
  const auto sort_on = [&](int word, const Array& order, const Array& payload) {
    return sort_pairs({pack(source, key, word, order), payload}, key.words[word].lowest_sorted_bit,
                      key.words[word].bits);
  };
  // Where it can, the sort carries the entries themselves, which spares gathering them afterwards.
  if (key.words.size() == 1) {
    const int width = itemsize(source.values.dtype());
    const bool carries_values = width == 4 || width == 8;
    const auto [keys, payload] =
        sort_on(0, {}, carries_values ? source.values : counting(source.size()));
    return {unpack(keys, key, layout), carries_values ? payload : gather(source.values, payload)};
  }
  Array order = counting(source.size());
  for (int word = static_cast<int>(key.words.size()) - 1; word >= 0; --word) {
    if (key.words[word].sorted_bits() > 0) order = sort_on(word, order, order).payload;
  }
  return source.at(order);
}

}  // namespace fibril::cuda
