#include "cpu/layout/entries/regroup.h"

#include <cstring>
#include <ranges>

#include "cpu/simd/vectorized.h"
#include "plan/arithmetic.h"

namespace fibril::cpu {
namespace {

/// flat = high * low.extent + low.
template <class Word, class High>
void join(const High* high, const Digit& low, Word* flat, std::int64_t count) {
  visit_column(low.column->width, [&]<class Low>() {
    vectorized([=, digits = low.column->as<Low>(), extent = static_cast<Word>(low.extent)] {
      for (std::int64_t i = 0; i < count; ++i) {
        flat[i] = (convert_index<Word>(high[i]) * extent) + convert_index<Word>(digits[i]);
      }
    });
  });
}

/// high, low = divmod(flat, low.extent).
template <class Word, class Flat, class High>
void split(const Flat* flat, High* high, const Digit& low, std::int64_t count) {
  visit_column(low.column->width, [&]<class Low>() {
    vectorized([=, digits = static_cast<Low*>(low.column->room),
                extent = static_cast<Word>(low.extent), divisor = Divisor<Word>(low.extent)] {
      for (std::int64_t i = 0; i < count; ++i) {
        const Word index = convert_index<Word>(flat[i]);
        const Word quotient = divisor.quotient(index);
        digits[i] = convert_index<Low>(index - (quotient * extent));
        high[i] = convert_index<High>(quotient);
      }
    });
  });
}

template <class Word>
void join_all(std::span<const Digit> inputs, Word* flat, std::int64_t count) {
  const Column& first = *inputs[0].column;
  visit_column(first.width, [&]<class T>() { join(first.as<T>(), inputs[1], flat, count); });
  for (const Digit& input : inputs.subspan(2)) join(flat, input, flat, count);
}

template <class Word, class Flat>
void split_all(const Flat* from, std::span<const Digit> outputs, Word* flat, std::int64_t count) {
  if (outputs.size() > 2) {
    split<Word>(from, flat, outputs.back(), count);
    return split_all(flat, outputs.first(outputs.size() - 1), flat, count);
  }
  const Column& first = *outputs[0].column;
  visit_column(first.width, [&]<class High>() {
    auto* high = static_cast<High*>(first.room);
    if (outputs.size() == 2) return split<Word>(from, high, outputs[1], count);
    for (std::int64_t i = 0; i < count; ++i) {
      high[i] = convert_index<High>(convert_index<Word>(from[i]));
    }
  });
}

/// One vector loop for each digit, with the first and last reading and writing columns directly.
template <class Word>
void regroup_in(std::span<const Digit> inputs, std::span<const Digit> outputs, void* scratch,
                std::int64_t count) {
  auto* flat = static_cast<Word*>(scratch);
  if (inputs.size() == 1) {
    const Column& only = *inputs[0].column;
    visit_column(only.width, [&]<class T>() { split_all(only.as<T>(), outputs, flat, count); });
  } else if (outputs.size() == 1 && std::integral<Word> &&
             outputs[0].column->width == sizeof(Word)) {
    join_all(inputs, static_cast<Word*>(outputs[0].column->room), count);
  } else {
    join_all(inputs, flat, count);
    split_all(flat, outputs, flat, count);
  }
}

void regroup_multiword(std::span<const Digit> inputs, std::span<const Digit> outputs,
                       std::int64_t count) {
  Natural flat;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto store = [i](const Digit& output, std::uint64_t coordinate) {
      visit_column(output.column->width, [&]<class T>() {
        static_cast<T*>(output.column->room)[i] = static_cast<T>(coordinate);
      });
    };
    flat *= 0;
    for (const Digit& input : inputs) flat.multiply_add(input.extent, (*input.column)[i]);
    for (const Digit& output : std::views::reverse(outputs.subspan(1))) {
      store(output, flat.divide(output.extent));
    }
    store(outputs[0], flat.low_word());
  }
}

}  // namespace

void regroup(Arithmetic arithmetic, std::span<const Digit> inputs, std::span<const Digit> outputs,
             void* flat, std::int64_t count) {
  for (const Digit& output : outputs) {
    output.column->data = output.column->room;
    if (inputs.empty()) std::memset(output.column->room, 0, count * output.column->width);
  }
  if (inputs.empty()) return;
  switch (arithmetic) {
    case Arithmetic::word32: return regroup_in<std::uint32_t>(inputs, outputs, flat, count);
    case Arithmetic::reciprocal: return regroup_in<double>(inputs, outputs, flat, count);
    case Arithmetic::word64: return regroup_in<std::uint64_t>(inputs, outputs, flat, count);
    case Arithmetic::word128: return regroup_in<UInt128>(inputs, outputs, flat, count);
    case Arithmetic::multiword: return regroup_multiword(inputs, outputs, count);
  }
}

}  // namespace fibril::cpu
