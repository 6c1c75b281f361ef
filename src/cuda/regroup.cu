#include "core/shape.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"
#include "plan/arithmetic.h"

namespace fibril::cuda {
namespace {

template <class Word>
struct Digit {
  Column column;
  std::uint64_t extent = 1;
  Divisor<Word> by{1};
};

/// The step's inputs, and then its outputs.
template <class Word>
Table<Digit<Word>> digits_of(const Regroup& step, const Remap& remap,
                             const std::vector<Array>& columns) {
  Table<Digit<Word>> digits;
  for (const int c : joined(step.inputs, step.outputs)) {
    const std::uint64_t extent = remap.extents[c];
    const bool divides = digits.size() > std::ssize(step.inputs);
    digits.push_back({columns[c], extent, Divisor<Word>(divides ? extent : 1)});
  }
  return digits;
}

/// One pass joins the inputs and splits the outputs, so the flat index never reaches memory.
template <class Word>
void regroup_in(const Regroup& step, const Remap& remap, const std::vector<Array>& columns,
                std::int64_t count) {
  const Table<Digit<Word>> digits = digits_of<Word>(step, remap, columns);
  const int inputs = static_cast<int>(step.inputs.size());
  for_each_batch(count, [=] FIBRIL_KERNEL(const Indices& at) {
    Batch<Word> flat{};
    for (int d = 0; d < inputs; ++d) {
      const auto extent = static_cast<Word>(digits[d].extent);
      const Indices digit = digits[d].column[at];
      flat = each([&](int k) { return (flat[k] * extent) + static_cast<Word>(digit[k]); });
    }
    for (int d = digits.size() - 1; d > inputs; --d) {
      const auto extent = static_cast<Word>(digits[d].extent);
      const Batch<Word> high = each([&](int k) { return digits[d].by.quotient(flat[k]); });
      digits[d].column.set(at, each([&](int k) { return flat[k] - (high[k] * extent); }));
      flat = high;
    }
    digits[inputs].column.set(at, flat);
  });
}

void regroup_multiword(const Regroup& step, const Remap& remap, const std::vector<Array>& columns,
                       std::int64_t count) {
  const Table<Digit<UInt128>> digits = digits_of<UInt128>(step, remap, columns);
  const int inputs = static_cast<int>(step.inputs.size());
  for_each_index(count, [=] FIBRIL_KERNEL(std::int64_t i) {
    Natural flat;
    for (int d = 0; d < inputs; ++d) flat.multiply_add(digits[d].extent, digits[d].column[i]);
    for (int d = digits.size() - 1; d > inputs; --d) {
      digits[d].column.set(i, flat.divide(digits[d].extent));
    }
    digits[inputs].column.set(i, flat.low_word());
  });
}

void regroup(const Regroup& step, const Remap& remap, const std::vector<Array>& columns,
             std::int64_t count) {
  switch (step.arithmetic) {
    case Arithmetic::word32: return regroup_in<std::uint32_t>(step, remap, columns, count);
    case Arithmetic::reciprocal:  // Most GPUs are far slower with doubles than with words.
    case Arithmetic::word64: return regroup_in<std::uint64_t>(step, remap, columns, count);
    case Arithmetic::word128: return regroup_in<UInt128>(step, remap, columns, count);
    case Arithmetic::multiword: return regroup_multiword(step, remap, columns, count);
  }
}

}  // namespace

Entries remapped(const Entries& source, const Remap& remap) {
  std::vector<Array> columns = source.columns;
  columns.resize(remap.extents.size());
  for (const Regroup& step : remap.steps) {
    for (const int c : step.outputs) {
      columns[c] = allocate(index_dtype(remap.extents[c]), source.size());
    }
    regroup(step, remap, columns, source.size());
    for (const int c : step.inputs) columns[c] = {};
  }
  return {items_at(columns, remap.results), source.values};
}

}  // namespace fibril::cuda
