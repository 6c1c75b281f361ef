// Sharing a product with dense rows among threads, in a way that changes no bit of it.
#include "cpu/kernels/executor.h"
#include "cpu/kernels/products.h"
#include "cpu/kernels/row_loops.h"

namespace fibril::fibers {
namespace {

class RowProduct {
 public:
  RowProduct(const Blocks& source, const DenseRows& rows, const Destination& result)
      : operands_{.types = rows.types,
                  .pattern = source.grid.pattern(),
                  .values = source.grid.values.data(),
                  .block = source.shape,
                  .rows = rows.cells,
                  .width = rows.width,
                  .is_far = source.grid.extent * rows.width >
                            tuning.cached_bytes / itemsize(rows.types.value)},
        result_(result),
        count_(source.grid.count()),
        extent_(source.grid.extent),
        weight_(source.shape.cells() * (1 + (rows.width / 8))) {}

  void gather() const {
    const std::vector<std::int64_t> long_ones = long_fibers(operands_.pattern.starts, count_);
    Shares(operands_.pattern.starts, count_, weight_).run([&](int, Range fibers) {
      for (const std::int64_t skipped : long_ones) {
        if (skipped < fibers.begin || skipped >= fibers.end) continue;
        gather_short({std::exchange(fibers.begin, skipped + 1), skipped});
      }
      gather_short(fibers);
    });
    if (!long_ones.empty()) gather_long(long_ones);
  }

  /// Where they are cheap, chunks of the fibers each get sums of their own. Otherwise each thread
  /// goes through all fibers for its own rows of the result.
  void scatter() const {
    const std::int64_t cells = result_.cells.size();
    const Buffer own = result_.takes(sum_dtype()) ? Buffer() : Buffer(sum_dtype(), cells);
    auto* sums = static_cast<std::byte*>(own ? own.at(0) : result_.at(0));
    const std::int64_t entries = operands_.pattern.entries;
    const int threads = threads_for(entries * weight_);
    const int chunks =
        scatter_chunks(entries * operands_.block.cells(), extent_ * operands_.block.inner);
    if (chunks > 1) {
      const auto shares = Shares::exactly(chunks, operands_.pattern.starts, count_, weight_);
      cpu::sum_chunks(chunks, threads, {sum_dtype(), sums, cells}, [&](int chunk, void* to) {
        scatter_fibers(shares[chunk], std::nullopt, to);
      });
    } else {
      const std::int64_t bytes = cells / extent_ * itemsize(sum_dtype());
      const std::int64_t affordable = entries * weight_ / (8 * count_);
      const Parts windows(extent_,
                          static_cast<int>(std::clamp<std::int64_t>(affordable, 1, threads)));
      windows.run([&](int, Range window) {
        std::memset(sums + (window.begin * bytes), 0, window.size() * bytes);
        scatter_fibers({0, count_}, windows.size() > 1 ? std::optional(window) : std::nullopt,
                       sums);
      });
    }
    if (!own) return;
    for_each_part(cells, [&](Range part) {
      cpu::write_sums({sum_dtype(), own.at(part.begin), part.size()}, result_, part.begin);
    });
  }

 private:
  Dtype sum_dtype() const { return operands_.types.sum; }
  bool has_blocks() const { return operands_.block.cells() > 1; }
  std::int64_t cells_of_fiber() const { return operands_.block.outer * operands_.width; }

  /// Loops make several passes over wide rows and high blocks, so their entries must stay in cache.
  Range next_fibers(Range fibers) const {
    const std::int64_t entries = operands_.width == 1 && !has_blocks()
                                     ? tuning.cached_entries
                                     : 4 * tuning.tile / operands_.block.cells();
    return next_batch(operands_.pattern.starts, fibers, entries);
  }

  void gather_into(const RowOperands& operands, Range fibers, void* sums) const {
    Interruption::poll();
    (has_blocks() ? gather_blocks_loop : gather_loop)(operands, fibers, sums);
  }

  void gather_short(Range fibers) const {
    const bool is_direct = result_.takes(sum_dtype());
    const std::int64_t each = cells_of_fiber();
    alignas(64) std::array<std::byte, 1 << 14> nearby;
    const std::int64_t fitting =
        is_direct ? count_ : std::ssize(nearby) / itemsize(sum_dtype()) / each;
    const Buffer spacious = fitting == 0 ? Buffer(sum_dtype(), each) : Buffer();
    void* room = spacious ? spacious.at(0) : nearby.data();
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      batch = next_fibers(
          {batch.begin, std::min(fibers.end, batch.begin + std::max<std::int64_t>(fitting, 1))});
      gather_into(operands_, batch, is_direct ? result_.at(batch.begin * each) : room);
      if (!is_direct)
        cpu::write_sums({sum_dtype(), room, batch.size() * each}, result_, batch.begin * each);
    }
  }

  /// Each chunk of a long fiber is a task, and their sums are added in order.
  void gather_long(std::span<const std::int64_t> fibers) const {
    const Index* starts = operands_.pattern.starts;
    std::vector<std::array<Index, 2>> chunks;
    for (const std::int64_t fiber : fibers) {
      for (std::int64_t begin = starts[fiber]; begin < starts[fiber + 1]; begin += tuning.chunk) {
        const std::int64_t end = std::min<std::int64_t>(begin + tuning.chunk, starts[fiber + 1]);
        chunks.push_back({static_cast<Index>(begin), static_cast<Index>(end)});
      }
    }
    const std::int64_t each = cells_of_fiber();
    const Buffer sums(sum_dtype(), std::ssize(chunks) * each);
    const int threads = threads_for(std::ssize(chunks) * tuning.chunk * weight_);
    parallel_for(std::ssize(chunks), threads, [&](std::int64_t chunk) {
      RowOperands one = operands_;
      one.pattern.starts = chunks[chunk].data();
      gather_into(one, {0, 1}, sums.at(chunk * each));
    });
    for (std::int64_t chunk = 0; const std::int64_t fiber : fibers) {
      const MutableArrayView total(sum_dtype(), sums.at(chunk * each), each);
      while (chunks[chunk++][1] < starts[fiber + 1]) cpu::add_sums(total, sums.at(chunk * each));
      cpu::write_sums(total, result_, fiber * each);
    }
  }

  void scatter_fibers(Range fibers, std::optional<Range> window, void* sums) const {
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      batch = next_fibers({batch.begin, fibers.end});
      Interruption::poll();
      (has_blocks() ? scatter_blocks_loop : scatter_loop)(operands_, batch, window, sums);
    }
  }

  RowOperands operands_;
  const Destination& result_;
  std::int64_t count_;
  std::int64_t extent_;
  std::int64_t weight_;  // The cost of an entry.
};

}  // namespace

void gather_rows(const Blocks& source, const DenseRows& rows, const Destination& result) {
  RowProduct(source, rows, result).gather();
}

void scatter_rows(const Blocks& source, const DenseRows& rows, const Destination& result) {
  RowProduct(source, rows, result).scatter();
}

}  // namespace fibril::fibers
