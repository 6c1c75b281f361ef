#include "core/shape.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"
#include "plan/arithmetic.h"

namespace fibril::cuda {
namespace {

/// A flat index in one of the plan's kinds of word.
template <class Word>
struct WordIndex {
  using By = Divisor<Word>;

  FIBRIL_KERNEL void push(std::uint64_t extent, std::uint64_t digit) {
    flat = static_cast<Word>((flat * static_cast<Word>(extent)) + static_cast<Word>(digit));
  }

  FIBRIL_KERNEL std::uint64_t pop(std::uint64_t extent, const By& by) {
    const Word whole = flat;
    flat = by.quotient(whole);
    return static_cast<std::uint64_t>(whole - (flat * static_cast<Word>(extent)));
  }

  FIBRIL_KERNEL std::uint64_t rest() const { return static_cast<std::uint64_t>(flat); }

  Word flat = 0;
};

struct MultiwordIndex {
  using By = std::uint64_t;

  FIBRIL_KERNEL void push(std::uint64_t extent, std::uint64_t digit) {
    flat.multiply_add(extent, digit);
  }
  FIBRIL_KERNEL std::uint64_t pop(std::uint64_t extent, By /*by*/) { return flat.divide(extent); }
  FIBRIL_KERNEL std::uint64_t rest() const { return flat.low_word(); }

  Natural flat;
};

template <class Index>
struct Digit {
  Column column;
  std::uint64_t extent;
  typename Index::By by;
};

/// One pass joins the inputs and splits the outputs, so the flat index never reaches memory.
template <class Index>
void regroup_in(const Regroup& step, const Remap& remap, const std::vector<Array>& columns,
                std::int64_t count) {
  std::vector<Digit<Index>> rows;
  for (const std::vector<int>* side : {&step.inputs, &step.outputs}) {
    for (const int c : *side) {
      const std::uint64_t extent = remap.extents[c];
      const bool divides = side == &step.outputs && c != side->front();
      rows.push_back({columns[c], extent, typename Index::By(divides ? extent : 1)});
    }
  }
  const Table<Digit<Index>> table(rows);
  const Digit<Index>* digits = table.rows();
  const int inputs = static_cast<int>(step.inputs.size());
  const int last = static_cast<int>(rows.size()) - 1;
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    Index index;
    for (int d = 0; d < inputs; ++d) index.push(digits[d].extent, digits[d].column[i]);
    for (int d = last; d > inputs; --d)
      digits[d].column.set(i, index.pop(digits[d].extent, digits[d].by));
    digits[inputs].column.set(i, index.rest());
  });
}

void regroup(const Regroup& step, const Remap& remap, const std::vector<Array>& columns,
             std::int64_t count) {
  switch (step.arithmetic) {
    case Arithmetic::word32:
      return regroup_in<WordIndex<std::uint32_t>>(step, remap, columns, count);
    case Arithmetic::reciprocal:  // Most GPUs are far slower with doubles than with words.
    case Arithmetic::word64:
      return regroup_in<WordIndex<std::uint64_t>>(step, remap, columns, count);
    case Arithmetic::word128: return regroup_in<WordIndex<UInt128>>(step, remap, columns, count);
    case Arithmetic::multiword: return regroup_in<MultiwordIndex>(step, remap, columns, count);
  }
}

}  // namespace

Entries remapped(const Entries& source, const Remap& remap) {
  std::vector<Array> columns = source.columns;
  columns.resize(remap.extents.size());
  for (const Regroup& step : remap.steps) {
    for (const int c : step.outputs)
      columns[c] = allocate(index_dtype(remap.extents[c]), source.size());
    regroup(step, remap, columns, source.size());
    for (const int c : step.inputs) columns[c] = {};
  }
  return {items_at(columns, remap.results), source.values};
}

}  // namespace fibril::cuda
