// Sharing a product with dense rows among threads, so that no bit of the result depends on the
// number of threads.
#include "cpu/kernels/executor.h"
#include "cpu/kernels/products.h"
#include "cpu/kernels/row_loops.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

/// Converts a batch of fibers to what the loops need: 32-bit indices, and values of the dtype that
/// is multiplied. The converted batch stays in cache. Each thread has its own reader.
class BatchReader {
 public:
  BatchReader(const Blocks& source, const DenseRows& rows) : source_(source), rows_(rows) {}

  static bool converts(const Fibers& grid, Indices starts, Dtype value) {
    return starts.is_wide() || grid.inner.dtype() != Dtype::int32 || grid.values.dtype() != value;
  }

  /// The operands for a batch of fibers, in which the fibers are numbered from 0.
  RowOperands read(Indices starts, Range fibers) {
    const Fibers& grid = source_.grid;
    const Dtype dtype = rows_.types.value;
    RowOperands batch{.types = rows_.types,
                      .pattern = {},
                      .values = grid.values.data(),
                      .block = source_.shape,
                      .rows = rows_.cells,
                      .width = rows_.width,
                      .is_far = grid.extent * rows_.width > tuning.cached_bytes / itemsize(dtype)};
    if (!converts(grid, starts, dtype)) {
      batch.pattern = {starts.as<Index32>() + fibers.begin, elements<Index32>(grid.inner),
                       grid.entries()};
      return batch;
    }
    const Range own{starts[fibers.begin], starts[fibers.end]};
    const std::int64_t each = source_.shape.cells();
    batch.pattern = {rebase(starts, fibers, starts_),
                     static_cast<const Index32*>(read_as(Dtype::int32, grid.inner, own, inner_)),
                     own.size()};
    batch.values = read_as(dtype, grid.values, {own.begin * each, own.end * each}, values_);
    return batch;
  }

 private:
  const Blocks& source_;
  const DenseRows& rows_;
  Buffer starts_;
  Buffer inner_;
  Buffer values_;
};

class RowProduct {
 public:
  RowProduct(const Blocks& source, const DenseRows& rows, const Destination& result)
      : source_(source),
        rows_(rows),
        result_(result),
        starts_(source.grid.starts),
        count_(source.grid.count()),
        extent_(source.grid.extent),
        weight_(source.shape.cells() * (1 + (rows.width / 8))) {}

  void gather() const {
    const std::vector<std::int64_t> long_ones = long_fibers(starts_, count_);
    Shares(starts_, count_, weight_).run([&](int, Range fibers) {
      for (const std::int64_t skipped : long_ones) {
        if (skipped < fibers.begin || skipped >= fibers.end) continue;
        gather_short({std::exchange(fibers.begin, skipped + 1), skipped});
      }
      gather_short(fibers);
    });
    if (!long_ones.empty()) gather_long(long_ones);
  }

  /// If the result is small compared with the entries, each chunk of fibers sums into its own copy
  /// of the result. Otherwise each thread scans all fibers, and writes only its own result rows.
  void scatter() const {
    const std::int64_t cells = result_.cells.size();
    const Buffer own = result_.takes(sum_dtype()) ? Buffer() : Buffer(sum_dtype(), cells);
    auto* sums = static_cast<std::byte*>(own ? own.at(0) : result_.at(0));
    const std::int64_t entries = source_.grid.entries();
    const int threads = threads_for(entries * weight_);
    const int chunks =
        scatter_chunks(entries * source_.shape.cells(), extent_ * source_.shape.inner);
    if (chunks > 1) {
      const auto shares = Shares::exactly(chunks, starts_, count_, weight_);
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
  Dtype sum_dtype() const { return rows_.types.sum; }
  bool has_blocks() const { return source_.shape.cells() > 1; }
  std::int64_t cells_of_fiber() const { return source_.shape.outer * rows_.width; }

  /// A batch must stay in cache if it is converted, or if the loops make several passes over it, as
  /// they do for wide rows and for blocks.
  Range next_fibers(Range fibers) const {
    const bool is_read_once = rows_.width == 1 && !has_blocks() &&
                              !BatchReader::converts(source_.grid, starts_, rows_.types.value);
    const std::int64_t entries =
        is_read_once ? tuning.cached_entries : 4 * tuning.tile / source_.shape.cells();
    return next_batch(starts_, fibers, entries);
  }

  void gather_into(const RowOperands& batch, std::int64_t fibers, void* sums) const {
    Interruption::poll();
    (has_blocks() ? gather_blocks_loop : gather_loop)(batch, {0, fibers}, sums);
  }

  void gather_short(Range fibers) const {
    const bool is_direct = result_.takes(sum_dtype());
    const std::int64_t each = cells_of_fiber();
    alignas(64) std::array<std::byte, 1 << 14> nearby;
    const std::int64_t fitting =
        is_direct ? count_ : std::ssize(nearby) / itemsize(sum_dtype()) / each;
    const Buffer spacious = fitting == 0 ? Buffer(sum_dtype(), each) : Buffer();
    BatchReader reader(source_, rows_);
    void* room = spacious ? spacious.at(0) : nearby.data();
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      batch = next_fibers(
          {batch.begin, std::min(fibers.end, batch.begin + std::max<std::int64_t>(fitting, 1))});
      gather_into(reader.read(starts_, batch), batch.size(),
                  is_direct ? result_.at(batch.begin * each) : room);
      if (!is_direct)
        cpu::write_sums({sum_dtype(), room, batch.size() * each}, result_, batch.begin * each);
    }
  }

  /// Each chunk of a long fiber is a task, and their sums are added in order.
  void gather_long(std::span<const std::int64_t> fibers) const {
    const Indices starts = starts_;
    std::vector<std::array<std::int64_t, 2>> chunks;
    for (const std::int64_t fiber : fibers) {
      for (std::int64_t begin = starts[fiber]; begin < starts[fiber + 1]; begin += tuning.chunk) {
        chunks.push_back({begin, std::min(begin + tuning.chunk, starts[fiber + 1])});
      }
    }
    const std::int64_t each = cells_of_fiber();
    const Buffer sums(sum_dtype(), std::ssize(chunks) * each);
    const int threads = threads_for(std::ssize(chunks) * tuning.chunk * weight_);
    parallel_for(std::ssize(chunks), threads, [&](std::int64_t chunk) {
      BatchReader reader(source_, rows_);
      gather_into(reader.read(chunks[chunk].data(), {0, 1}), 1, sums.at(chunk * each));
    });
    for (std::int64_t chunk = 0; const std::int64_t fiber : fibers) {
      const MutableArrayView total(sum_dtype(), sums.at(chunk * each), each);
      while (chunks[chunk++][1] < starts[fiber + 1]) cpu::add_sums(total, sums.at(chunk * each));
      cpu::write_sums(total, result_, fiber * each);
    }
  }

  void scatter_fibers(Range fibers, std::optional<Range> window, void* sums) const {
    BatchReader reader(source_, rows_);
    for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
      batch = next_fibers({batch.begin, fibers.end});
      Interruption::poll();
      RowOperands operands = reader.read(starts_, batch);
      operands.rows = static_cast<const std::byte*>(rows_.cells) +
                      (batch.begin * cells_of_fiber() * itemsize(rows_.types.value));
      (has_blocks() ? scatter_blocks_loop : scatter_loop)(operands, {0, batch.size()}, window,
                                                          sums);
    }
  }

  const Blocks& source_;
  const DenseRows& rows_;
  const Destination& result_;
  Indices starts_;
  std::int64_t count_;
  std::int64_t extent_;
  std::int64_t weight_;  // The cost of an entry.
};

}  // namespace

void gather_rows(const Blocks& source, const DenseRows& rows, const Destination& result) {
  trace("gather_rows");
  RowProduct(source, rows, result).gather();
}

void scatter_rows(const Blocks& source, const DenseRows& rows, const Destination& result) {
  trace("scatter_rows");
  RowProduct(source, rows, result).scatter();
}

}  // namespace fibril::fibers
