#include "io/rows.h"

#include <fibril/threads.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <mutex>

#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/integers.h"

namespace fibril::io {
namespace {

/// Carves small arrays out of ever larger blocks, so that they too get huge pages.
class Arena {
 public:
  /// Allocates an array, and calls `write(memory)` to fill it.
  template <class Write>
  Array make(Dtype dtype, std::int64_t size, Write write) {
    const std::int64_t units = ceil_div(size * itemsize(dtype), block_.width());
    if (units > block_.size() - used_) {
      block_ = Buffer(unit, std::max(units, std::min(4 * block_.size(), largest_block)));
      owner_ = std::make_shared<Buffer>(block_);
      used_ = 0;
      // A small gzipped file may hold any number of rows, and the tensor needs as much again.
      require_memory(total_bytes_ += block_.nbytes(), "a tensor of the rows so far");
    }
    std::byte* memory = block_.at(std::exchange(used_, used_ + units));
    write(memory);
    return borrow({dtype, memory, size}, owner_);
  }

 private:
  static constexpr Dtype unit = Dtype::complex128;  // Aligns every dtype.
  static constexpr std::int64_t largest_block = 1 << 20;

  Buffer block_{unit, 0};
  std::shared_ptr<const void> owner_;
  std::int64_t used_ = 0;
  std::int64_t total_bytes_ = 0;
};

/// The result of parsing one chunk. After a failure, `lines` counts the lines before the bad line.
struct Outcome {
  Batch batch;
  Shape bounds;
  std::int64_t lines = 0;
  std::optional<BadLine> failure;
};

class Worker {
 public:
  explicit Worker(const RowFormat& format) : format_(format), parser_(format) {}

  void parse(std::string_view text, Outcome& outcome) {
    try {
      parser_.parse(text);
      if (parser_.rows() > 0) keep_rows(outcome);
    } catch (const BadLine& bad) {
      outcome.failure = bad;
    }
    outcome.lines = parser_.lines();
  }

 private:
  void keep_rows(Outcome& outcome) {
    const std::int64_t rows = outcome.batch.rows = parser_.rows();
    for (int axis = 0; axis < format_.rank(); ++axis) {
      const std::int64_t* from = parser_.coordinates(axis);
      outcome.bounds.push_back(
          static_cast<std::int64_t>(cpu::upper_bound_of({Dtype::int64, from, rows})));
      const Dtype dtype = index_dtype(outcome.bounds.back());
      outcome.batch.columns.push_back(arena_.make(
          dtype, rows, [&](void* to) { cpu::copy_indices(from, 8, to, itemsize(dtype), rows); }));
    }
    outcome.batch.values = arena_.make(format_.dtype, rows, [&](void* to) {
      std::memcpy(to, parser_.values(), rows * itemsize(format_.dtype));
    });
  }

  const RowFormat& format_;
  RowParser parser_;
  Arena arena_;
};

/// Threads take turns to read a chunk, and each parses its chunk while the next thread reads. This
/// also overlaps decompression with parsing.
class ChunkQueue {
 public:
  ChunkQueue(TextInput& input, const RowFormat& format, const Progress& progress)
      : input_(input), format_(format), progress_(progress) {}

  std::deque<Outcome> run() && {
    work(2);  // A small file ends here, and starts no threads.
    const int threads = get_num_threads();
    if (!done_) parallel_for(threads, threads, [&](std::int64_t /*thread*/) { work(INT64_MAX); });
    return std::move(outcomes_);
  }

 private:
  void work(std::int64_t most_chunks) {
    Worker worker(format_);
    Chunk chunk;
    try {
      for (Outcome* outcome = nullptr; most_chunks-- > 0 && (outcome = take(chunk)) != nullptr;) {
        Interruption::poll();
        worker.parse(chunk.text(), *outcome);
        if (outcome->failure) done_ = true;
      }
    } catch (...) {
      done_ = true;
      throw;
    }
  }

  Outcome* take(Chunk& chunk) {
    const std::scoped_lock lock(mutex_);
    if (done_) return nullptr;
    if (progress_) progress_(input_.share_read());
    try {
      if (input_.next_chunk(chunk)) return &outcomes_.emplace_back();
    } catch (const BadLine& bad) {
      outcomes_.emplace_back().failure = bad;
    }
    done_ = true;
    return nullptr;
  }

  TextInput& input_;
  const RowFormat& format_;
  const Progress& progress_;
  std::mutex mutex_;
  std::atomic<bool> done_ = false;
  std::deque<Outcome> outcomes_;
};

}  // namespace

class Rows::BatchReader final : public cpu::Reader {
 public:
  explicit BatchReader(const Rows& rows) : rows_(rows) {}

  void read(Range range, std::span<cpu::Column> columns) override {
    for (std::size_t axis = 0; axis < columns.size(); ++axis) {
      cpu::Column& column = columns[axis];
      if (column.room == nullptr) continue;
      column.data = column.room;
      for_each_piece(rows_.starts_, range, [&](std::size_t batch, Range piece, std::int64_t at) {
        const Array& from = rows_.batches_[batch].columns[axis];
        cpu::copy_indices(address_of(from, piece.begin), itemsize(from.dtype()),
                          static_cast<std::byte*>(column.room) + (at * column.width), column.width,
                          piece.size());
      });
    }
  }

  const void* values(Range range, void* room) override {
    for_each_piece(rows_.starts_, range, [&](std::size_t batch, Range piece, std::int64_t at) {
      cpu::copy_elements(rows_.batches_[batch].values, piece,
                         static_cast<std::byte*>(room) + (at * itemsize(rows_.dtype())));
    });
    return room;
  }

 private:
  const Rows& rows_;
};

Rows Rows::read(TextInput& input, std::span<const Line> peeked, const RowFormat& format,
                const Progress& progress) {
  std::vector<Batch> batches;
  std::vector<std::int64_t> starts{0};
  Shape bounds(format.rank());
  const auto accept = [&](Outcome& outcome, std::int64_t first_line) {
    if (outcome.failure) {
      if (first_line > input.lines_read()) first_line += input.lines_skipped();
      throw parse_error(input.path(), first_line + outcome.lines, outcome.failure->reason);
    }
    if (outcome.batch.rows == 0) return;
    std::ranges::transform(bounds, outcome.bounds, bounds.begin(), std::ranges::max);
    starts.push_back(starts.back() + outcome.batch.rows);
    batches.push_back(std::move(outcome.batch));
  };

  if (input.part() != nullptr) {
    input.enter_part();
    input.part()->is_pattern = format.value_columns == 0;
    if (input.part()->bytes.begin > 0) peeked = {};
  }
  for (const Line& line : peeked) {
    const std::string padded = line.text + std::string(1 + Chunk::padding, '\n');
    Outcome outcome;
    Worker(format).parse({padded.data(), line.text.size() + 1}, outcome);
    accept(outcome, line.number);
  }
  std::int64_t line = input.lines_read() + 1;
  for (Outcome& outcome : ChunkQueue(input, format, progress).run()) {
    accept(outcome, line);
    line += outcome.lines;
  }
  if (input.part() != nullptr) input.part()->rows = starts.back();
  return {std::move(batches), std::move(starts), std::move(bounds), format};
}

Rows::Rows(std::vector<Batch> batches, std::vector<std::int64_t> starts, Shape bounding_shape,
           const RowFormat& format)
    : Entries(starts.back(), format.dtype, cpu::widths_for(bounding_shape)),
      batches_(std::move(batches)),
      starts_(std::move(starts)),
      bounding_shape_(std::move(bounding_shape)),
      duplicates_(format.value_columns == 0 ? Duplicates::first : Duplicates::sum) {}

Tensor Rows::to_tensor(const Shape& shape, const Format& format, const Scalar& fill) const {
  return cpu::build(*this, {shape, Format()}, {shape, format}, fill.to(dtype()), duplicates_);
}

std::unique_ptr<cpu::Reader> Rows::reader() const { return std::make_unique<BatchReader>(*this); }

}  // namespace fibril::io
