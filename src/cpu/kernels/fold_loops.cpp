#include "cpu/kernels/fold_loops.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "cpu/simd/registers.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"
#include "functions/folders.h"

namespace fibril::cpu {
namespace {

/// Sums runs that mostly have one or two values, as the fibers of a scattered tensor do. A loop
/// over so few values would mispredict its end, so each run adds four values, with those past its
/// end masked to zero. The sums have the same bits as those of a plain loop.
template <class Total, class Value>
void sum_short_runs(const std::int32_t* starts, const Value* values, std::int64_t count,
                    Total* totals) {
  constexpr int few = 4;
  const std::int64_t first = starts[0];
  const std::int64_t last_safe = starts[count] - first - few;
  for (std::int64_t run = 0; run < count; ++run) {
    const std::int64_t begin = starts[run] - first;
    const std::int64_t length = starts[run + 1] - starts[run];
    if (length > few || begin > last_safe) [[unlikely]] {
      totals[run] = sum_of_values<Total>(values + begin, length);
      continue;
    }
    static constexpr std::array<std::int64_t, 2 * few> masks{-1, -1, -1, -1};
    using Bits = Register<std::int64_t, few>::Type;
    typename Register<Total, few>::Type terms;
    Bits mask;
    load_lanes<Total>(values + begin, terms);
    load_lanes<std::int64_t>(masks.data() + few - length, mask);
    terms = reinterpret_cast<decltype(terms)>(reinterpret_cast<Bits>(terms) & mask);
    totals[run] = Total{} + terms[0] + terms[1] + terms[2] + terms[3];
  }
}

/// The loops over arrays of one folder's states.
template <class Folder>
class FolderLoops final : public Fold {
 public:
  explicit FolderLoops(const Folder& folder) : folder_(folder) {}

  Dtype input() const override { return dtype_of<Input>; }
  Dtype output() const override { return dtype_of<Result>; }
  int state_size() const override { return sizeof(State); }
  bool needs_positions() const override { return Folder::has_positions; }
  bool reads_values() const override { return Folder::reads_values; }
  bool is_plain_sum() const override { return Folder::sums_values; }

  void clear(void* states, std::int64_t count) const override {
    std::uninitialized_fill_n(static_cast<State*>(states), count, State{});
  }

  void start_runs(void* states, const std::int32_t* starts, const void* values, Positions positions,
                  std::int64_t count) const override {
    if constexpr (Folder::sums_values && !Complex<Input>) {
      if (starts[count] - starts[0] <= 3 * count) {
        return vectorized([=] {
          sum_short_runs(starts, static_cast<const Input*>(values), count,
                         static_cast<State*>(states));
        });
      }
    }
    const auto loop = [=, this, in = static_cast<const Input*>(values)] {
      for (std::int64_t run = 0; run < count; ++run) {
        const Range own{starts[run] - starts[0], starts[run + 1] - starts[0]};
        State state{};
        if constexpr (Folder::has_positions) {
          state = folder_.of_run(in + own.begin, positions + own.begin, own.size());
        } else {
          state = folder_.of_run(in + (Folder::reads_values ? own.begin : 0), own.size());
        }
        static_cast<State*>(states)[run] = state;
      }
    };
    if constexpr (!Complex<Input> && (Folder::starts_runs || Folder::has_positions))
      return vectorized(loop);
    loop();
  }

  void scatter(void* states, const std::int32_t* groups, const void* values,
               std::int64_t count) const override {
    if constexpr (!Folder::has_positions) {
      const auto* in = static_cast<const Input*>(values);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i) {
        folder_.add(static_cast<State*>(states)[groups[i]], Folder::reads_values ? in[i] : Input{},
                    0);
      }
    }
  }

  void merge(void* states, const void* later, std::int64_t count) const override {
    for (std::int64_t i = 0; i < count; ++i) {
      Folder::merge(static_cast<State*>(states)[i], static_cast<const State*>(later)[i]);
    }
  }

  void finish(const void* states, void* results, std::int64_t count) const override {
    const auto* from = static_cast<const State*>(states);
    std::transform(from, from + count, static_cast<Result*>(results),
                   [folder = folder_](const State& state) { return folder.finish(state); });
  }

  void finish_group(const void* state, std::int64_t cells, void* result) const override {
    if constexpr (Folder::is_plain) {
      finish(state, result, 1);
    } else {
      *static_cast<Result*>(result) = folder_.finish(*static_cast<const State*>(state), cells);
    }
  }

 private:
  using Input = Folder::Input;
  using State = Folder::State;
  using Result = Folder::Result;
  static_assert(sizeof(State) <= largest_state);

  Folder folder_;
};

}  // namespace

std::unique_ptr<Fold> make_fold(const FoldOptions& options) {
  return visit_folder(options, []<class Folder>(const Folder& folder) -> std::unique_ptr<Fold> {
    return std::make_unique<FolderLoops<Folder>>(folder);
  });
}

Scalar result_of_nothing(const Fold& fold, Dtype dtype) {
  alignas(16) std::array<std::byte, largest_state> state;
  alignas(16) std::array<std::byte, 16> result;
  fold.clear(state.data(), 1);
  fold.finish(state.data(), result.data(), 1);
  return cast_scalar({fold.output(), result.data()}, dtype);
}

void States::finish(Range states, const Buffer& results, std::int64_t at) const {
  if (results.dtype() == fold_.output()) {
    return fold_.finish((*this)[states.begin], results.at(at), states.size());
  }
  constexpr std::int64_t step = 256;
  alignas(16) std::array<std::byte, 16 * step> wide;
  for (std::int64_t done = 0; done < states.size(); done += step) {
    const std::int64_t count = std::min(step, states.size() - done);
    fold_.finish((*this)[states.begin + done], wide.data(), count);
    cast_elements({fold_.output(), wide.data(), count}, {0, count}, results.dtype(),
                  results.at(at + done));
  }
}

Array States::merge_chunks(int chunks, std::int64_t cells, Dtype dtype) const {
  const Buffer results(dtype, cells);
  for_each_part(cells, [&](Range part) {
    for_each_tile(part, [&](Range range) {
      for (int chunk = 1; chunk < chunks; ++chunk) {
        fold_.merge((*this)[range.begin], (*this)[(chunk * cells) + range.begin], range.size());
      }
      finish(range, results, range.begin);
    });
  });
  return results.array();
}

}  // namespace fibril::cpu
