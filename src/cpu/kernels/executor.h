// Running a kernel over fibers, and making new ones. A kernel is a function of one fiber that
// captures pointers by value, and these decide which thread calls it.
#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "core/parallel.h"
#include "cpu/kernels/fibers.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/registers.h"
#include "cpu/simd/vectorized.h"

namespace fibril::fibers {

/// Runs of whole fibers that are about equally much work. An entry costs `weight`, and a fiber 1.
class Shares {
 public:
  Shares(const Index* starts, std::int64_t count, std::int64_t weight = 1);
  /// Exactly so many, for sums whose order must not depend on the threads.
  static Shares exactly(int shares, const Index* starts, std::int64_t count, std::int64_t weight);

  int size() const { return size_; }
  Range operator[](int share) const { return {first_of(share), first_of(share + 1)}; }

  /// Calls `work(share, its fibers)` for each, in parallel.
  template <class Work>
  void run(Work work) const {
    if (size_ == 1) return work(0, Range{0, count_});
    parallel_for(size_, threads_, [&](std::int64_t share) {
      Interruption::poll();
      work(static_cast<int>(share), (*this)[static_cast<int>(share)]);
    });
  }

 private:
  std::int64_t first_of(int share) const;

  const Index* starts_;
  std::int64_t count_;
  int threads_;
  int size_;
};

/// Calls `kernel(fiber)` for each fiber.
template <class Kernel>
void for_fibers(const Fibers& fibers, Kernel kernel, std::int64_t weight = 1) {
  Shares(elements<Index>(fibers.starts), fibers.count(), weight).run([&](int, Range some) {
    cpu::vectorized([=] {
      for (std::int64_t fiber = some.begin; fiber < some.end; ++fiber) kernel(fiber);
    });
  });
}

/// The first few of some fibers that make up about so many entries: at least one, if it is longer.
Range next_batch(const Index* starts, Range fibers, std::int64_t entries = tuning.tile);

/// The fiber that holds an entry.
std::int64_t fiber_of(const Index* starts, std::int64_t count, std::int64_t entry);

/// Calls `kernel(fiber, some of its entries, limit)` until all entries are covered, so that even
/// one giant fiber is shared out. Entries after these and before `limit` are visited later by the
/// same thread, so the kernel may write a burst over them.
template <class Kernel>
void for_pieces(const Array& starts, Kernel kernel) {
  const Index* at = elements<Index>(starts);
  const std::int64_t count = starts.size() - 1;
  for_each_part(at[count], [&](Range part) {
    cpu::vectorized([=, first = fiber_of(at, count, part.begin)] {
      for (std::int64_t fiber = first, begin = part.begin; begin < part.end; ++fiber) {
        const std::int64_t end = std::min<std::int64_t>(at[fiber + 1], part.end);
        kernel(fiber, Range{begin, end}, part.end);
        begin = end;
      }
    });
  });
}

/// Turns the lengths of fibers, which stand from the second place on, into their starts. Nothing if
/// the entries are too many.
std::optional<Array> accumulate_lengths(const Buffer& lengths);

/// The starts of `count` new fibers, given `length(fiber)`. `work` is the cost of all those calls.
template <class Length>
std::optional<Array> starts_from(std::int64_t count, std::int64_t work, Length length) {
  const Buffer lengths(Dtype::int32, count + 1);
  Parts(count, threads_for(work)).run([&](int, Range some) {
    cpu::vectorized([=, to = lengths.data<Index>() + 1] {
      for (std::int64_t fiber = some.begin; fiber < some.end; ++fiber) to[fiber] = length(fiber);
    });
  });
  return accumulate_lengths(lengths);
}

/// Where a kernel writes new entries.
template <class Value>
struct Output {
  Index* inner;
  Value* values;
};

/// Fibers with these starts, whose entries `write(Output)` then sets. The kernel is compiled for
/// each width of value.
template <class Write>
Fibers build_fibers(const Array& starts, Dtype dtype, std::int64_t extent, Write write) {
  const std::int64_t entries = elements<Index>(starts)[starts.size() - 1];
  require_room(entries, sizeof(Index) + itemsize(dtype), "the result");
  const Buffer inner(Dtype::int32, entries);
  const Buffer values(dtype, entries);
  cpu::visit_width(values.width(), [&](auto size) {
    write(Output<Bytes<size>>{inner.data<Index>(), values.data<Bytes<size>>()});
  });
  return {starts, inner.array(), values.array(), extent};
}

/// Copies runs of entries, with their coordinates shifted.
template <class Value>
struct RunCopier {
  RunCopier(const Fibers& source, Output<Value> output)
      : inner(elements<Index>(source.inner)),
        values(elements<Value>(source.values)),
        entries(source.entries()),
        output(output) {}

  /// Entries from `from` on go to the places `to`. It may write on, up to `limit`.
  void copy(std::int64_t from, Range to, std::int64_t limit, Index shift) const {
    Index* __restrict out = output.inner + to.begin;
    const Index* __restrict in = inner + from;
    if (to.size() <= burst && from + burst <= entries && to.begin + burst <= limit) {
      shift_burst(in, shift, out);
      copy_burst(values + from, output.values + to.begin);
      return;
    }
    for (std::int64_t k = 0; k < to.size(); ++k) out[k] = in[k] + shift;
    std::copy_n(values + from, to.size(), output.values + to.begin);
  }

  /// Asks for the burst that starts at an entry. GCC drops a call that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch(std::int64_t from) const {
    const std::int64_t last = std::min(from + burst - 1, entries);
    __builtin_prefetch(inner + from);
    __builtin_prefetch(inner + last);
    __builtin_prefetch(values + from);
    __builtin_prefetch(values + ((from + last) / 2));
    __builtin_prefetch(values + last);
  }

  const Index* inner;
  const Value* values;
  std::int64_t entries;
  Output<Value> output;

 private:
  /// Past the run's end lie other fibers' coordinates, which may wrap around.
  static void shift_burst(const Index* from, Index shift, Index* to) {
    constexpr int lanes = 8;
    for (int k = 0; k < burst; k += lanes) {
      cpu::Register<std::uint32_t, lanes>::Type some;
      std::memcpy(&some, from + k, sizeof(some));
      some += static_cast<std::uint32_t>(shift);
      std::memcpy(to + k, &some, sizeof(some));
    }
  }

  template <class T>
  static void copy_burst(const T* from, T* to) {
    constexpr std::size_t step = std::min<std::size_t>(burst, 32 / sizeof(T));  // One register.
    for (std::size_t k = 0; k < burst; k += step) std::memcpy(to + k, from + k, step * sizeof(T));
  }
};

/// Writes one value to a run of places. It may write on, up to `limit`.
template <class Value>
void fill_run(Value value, Value* to, Range places, std::int64_t limit) {
  std::int64_t at = places.begin;
  do {
    if (at + burst > limit) {
      std::fill(to + at, to + places.end, value);
      return;
    }
    std::fill_n(to + at, burst, value);
    at += burst;
  } while (at < places.end);
}

/// Into how many chunks, each with `cells` totals of its own, to cut a scatter. The totals stay a
/// small share of the work.
int scatter_chunks(std::int64_t entries, std::int64_t cells);

/// Those of more than `tuning.chunk` entries. Finding them costs a search for each chunk.
std::vector<std::int64_t> long_fibers(const Index* starts, std::int64_t count);

/// Fibers cut into chunks of at most `tuning.chunk` entries, each a fiber of its own.
struct Chunks {
  Array starts;
  std::vector<std::int64_t> first_of_fiber;  ///< And last, the number of chunks.
};

/// Nothing if no fiber is that long.
std::optional<Chunks> cut_long_fibers(const Array& starts);

}  // namespace fibril::fibers
