// Running a kernel over fibers, and making new fibers. A kernel is a function of one fiber that
// captures pointers by value. The helpers here decide which thread calls the kernel.
#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "core/layout.h"
#include "core/parallel.h"
#include "cpu/kernels/fibers.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/registers.h"
#include "cpu/simd/vectorized.h"

namespace fibril::fibers {

/// Runs of whole fibers that are about equally much work. An entry costs `weight`, and a fiber 1.
class Shares {
 public:
  Shares(Indices starts, std::int64_t count, std::int64_t weight = 1);
  /// Makes exactly `shares` shares, for sums whose order must not depend on the thread count.
  static Shares exactly(int shares, Indices starts, std::int64_t count, std::int64_t weight);

  int size() const { return size_; }
  Range operator[](int share) const { return {first_of(share), first_of(share + 1)}; }

  /// Calls `work(share, its fibers)` for each share, in parallel.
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

  Indices starts_;
  std::int64_t count_;
  int threads_;
  int size_;
};

/// Calls `kernel(fiber)` for each fiber.
template <class Kernel>
void for_fibers(const Fibers& fibers, Kernel kernel, std::int64_t weight = 1) {
  Shares(fibers.starts, fibers.count(), weight).run([&](int, Range some) {
    cpu::vectorized([=] {
      for (std::int64_t fiber = some.begin; fiber < some.end; ++fiber) kernel(fiber);
    });
  });
}

/// The position of each fiber's first entry, followed by the number of entries.
using Starts = std::span<const std::int64_t>;

/// Calls `kernel(fiber, its entries)` for each fiber, in parallel. Each thread has a copy of the
/// kernel, which may therefore own scratch space.
template <class Kernel>
void for_runs(Starts starts, Kernel kernel) {
  Shares(starts.data(), std::ssize(starts) - 1, 4).run([&](int, Range fibers) {
    Kernel own = kernel;  // NOLINT(performance-unnecessary-copy-initialization)
    for (std::int64_t fiber = fibers.begin, polled = starts[fiber]; fiber < fibers.end; ++fiber) {
      own(fiber, Range{starts[fiber], starts[fiber + 1]});
      if (starts[fiber + 1] - polled < tuning.chunk) continue;
      Interruption::poll();
      polled = starts[fiber + 1];
    }
  });
}

/// The longest prefix of `fibers` that has at most `entries` entries and at most that many fibers.
/// If the first fiber alone has more entries, the result is that fiber.
Range next_batch(Indices starts, Range fibers, std::int64_t entries = tuning.tile);

/// The fiber that holds an entry.
std::int64_t fiber_of(Indices starts, std::int64_t count, std::int64_t entry);

/// Calls `kernel(fiber, piece, limit)` on pieces of fibers that cover all entries, so that even one
/// giant fiber is shared among threads. The same thread visits the entries in [piece.end, limit)
/// later, so the kernel may overwrite their outputs.
template <class Kernel>
void for_pieces(const Array& starts, Kernel kernel) {
  const Indices at = starts;
  const std::int64_t count = starts.size() - 1;
  for_each_part(at[count], [&](Range part) {
    cpu::vectorized([=, first = fiber_of(at, count, part.begin)] {
      for (std::int64_t fiber = first, begin = part.begin; begin < part.end; ++fiber) {
        const std::int64_t end = std::min(at[fiber + 1], part.end);
        kernel(fiber, Range{begin, end}, part.end);
        begin = end;
      }
    });
  });
}

/// The starts of a batch of fibers as int32, counted from the batch's first entry. The result
/// points into `room`, which grows as needed.
const Index32* rebase(Indices starts, Range fibers, Buffer& room);

/// Turns fiber lengths into fiber starts, in place. The length of fiber f is in lengths[f + 1].
/// Returns a new int64 array instead if the entries are too many for int32. O(fibers).
Array accumulate_lengths(const Buffer& lengths);

/// The starts of `count` new fibers, given `length(fiber)`, which is at most `longest`. `work` is
/// the cost of all those calls.
template <class Length>
Array starts_from(std::int64_t count, std::int64_t longest, std::int64_t work, Length length) {
  const Buffer lengths(index_dtype(longest), count + 1);
  Parts(count, threads_for(work)).run([&](int, Range some) {
    cpu::vectorized([=, to = MutableIndices(lengths) + 1] {
      for (std::int64_t fiber = some.begin; fiber < some.end; ++fiber) to.set(fiber, length(fiber));
    });
  });
  return accumulate_lengths(lengths);
}

/// Where a kernel writes new entries.
template <class Value, class Pointer = MutableIndices>
struct Output {
  Pointer inner;
  Value* values;
};

template <class Value>
using NarrowOutput = Output<Value, Index32*>;

/// Fibers with these starts, whose entries `write(Output)` then sets. The kernel is compiled for
/// each width of value.
template <class Write>
Fibers build_fibers(const Array& starts, Dtype dtype, std::int64_t extent, Write write) {
  const std::int64_t entries = Indices(starts)[starts.size() - 1];
  require_room(entries, itemsize(index_dtype(extent)) + itemsize(dtype), "the result");
  const Buffer inner(index_dtype(extent), entries);
  const Buffer values(dtype, entries);
  cpu::visit_width(values.width(), [&](auto size) {
    write(Output<Bytes<size>>{inner, values.data<Bytes<size>>()});
  });
  return {starts, inner.array(), values.array(), extent};
}

/// Copies runs of entries, with their coordinates shifted.
template <class Value>
struct RunCopier {
  RunCopier(const Fibers& source, Output<Value> output)
      : inner(source.inner),
        values(elements<Value>(source.values)),
        entries(source.entries()),
        output(output) {}

  /// Copies the entries that start at `from` to the range `to`, adding `shift` to their
  /// coordinates. May overwrite [to.end, limit).
  void copy(std::int64_t from, Range to, std::int64_t limit, std::int64_t shift) const {
    if (to.size() <= burst && from + burst <= entries && to.begin + burst <= limit) {
      inner.visit([&](const auto* in) {
        output.inner.visit([&](auto* out) { shift_burst(in + from, shift, out + to.begin); });
      });
      copy_burst(values + from, output.values + to.begin);
      return;
    }
    copy_shifted(inner + from, to.size(), shift, output.inner + to.begin);
    std::copy_n(values + from, to.size(), output.values + to.begin);
  }

  /// Prefetches the burst that starts at entry `from`. This must be inlined, because GCC drops a
  /// call that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch(std::int64_t from) const {
    const std::int64_t last = std::min(from + burst - 1, entries);
    __builtin_prefetch(inner.address(from));
    __builtin_prefetch(inner.address(last));
    __builtin_prefetch(values + from);
    __builtin_prefetch(values + ((from + last) / 2));
    __builtin_prefetch(values + last);
  }

  Indices inner;
  const Value* values;
  std::int64_t entries;
  Output<Value> output;

 private:
  /// The arithmetic is unsigned, because a burst may include coordinates of later fibers, which may
  /// overflow when shifted.
  template <class From, class To>
  static void shift_burst(const From* from, std::int64_t shift, To* to) {
    using Unsigned = std::make_unsigned_t<To>;
    constexpr int lanes = 32 / std::max(sizeof(From), sizeof(To));  // One register.
    for (int k = 0; k < burst; k += lanes) {
      typename cpu::Register<From, lanes>::Type some;
      std::memcpy(&some, from + k, sizeof(some));
      auto shifted = __builtin_convertvector(some, typename cpu::Register<Unsigned, lanes>::Type);
      shifted += static_cast<Unsigned>(shift);
      std::memcpy(to + k, &shifted, sizeof(shifted));
    }
  }

  static void copy_burst(const Value* from, Value* to) {
    constexpr std::size_t step = std::min<std::size_t>(burst, 32 / sizeof(Value));
    for (std::size_t k = 0; k < burst; k += step) {
      std::memcpy(to + k, from + k, step * sizeof(Value));
    }
  }
};

/// Writes one value to a run of places. It may overwrite [places.end, limit).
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

/// The number of chunks to cut a scatter into, when each chunk has its own array of `cells` totals.
/// The number is kept low enough that those arrays are a small part of the work.
int scatter_chunks(std::int64_t entries, std::int64_t cells);

/// The fibers of more than `tuning.chunk` entries. Finding them costs a search for each chunk.
std::vector<std::int64_t> long_fibers(Indices starts, std::int64_t count);

/// Fibers cut into chunks of at most `tuning.chunk` entries, each a fiber of its own.
struct Chunks {
  Array starts;
  /// Each fiber's first chunk, followed by the number of chunks.
  std::vector<std::int64_t> first_of_fiber;
};

/// Cuts the fibers into chunks. Returns nothing if no fiber is longer than `tuning.chunk`.
std::optional<Chunks> cut_long_fibers(const Array& starts);

}  // namespace fibril::fibers
