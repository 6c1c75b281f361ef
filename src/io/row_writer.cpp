#include "io/row_writer.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <condition_variable>
#include <mutex>

#include "backend/cpu/entries/axis_entries.h"
#include "core/dtype.h"
#include "io/gzip.h"

namespace fibril::io {
namespace {

// With its separator: 2^63 has 19 digits, and -2.2250738585072014e-308 has 24 characters.
constexpr int longest_index = 20;
constexpr int longest_value = 2 * 25;

template <class T>
char* put_value(char* at, T value) {
  if constexpr (Complex<T>) {
    at = put_value(at, value.real());
    *at++ = ' ';
    return put_value(at, value.imag());
  } else if constexpr (Half<T>) {
    return put_value(at, static_cast<float>(value));
  } else {
    return std::to_chars(at, at + (longest_value / 2), +value).ptr;
  }
}

/// Appends a tile's rows at `at`, and returns where they end.
template <class T>
char* put_rows(char* at, std::span<const cpu::Column> columns, const T* values,
               std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    for (const cpu::Column& column : columns) {
      at = std::to_chars(at, at + longest_index, column[i] + 1).ptr;
      *at++ = ' ';
    }
    at = put_value(at, values[i]);
    *at++ = '\n';
  }
  return at;
}

/// Lets the threads write their chunks in order.
class Turns {
 public:
  /// Runs `write` once every earlier chunk has been written, unless one has failed.
  template <class Write>
  void take(std::int64_t chunk, Write write) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turn_ == chunk || cancelled_; });
    if (cancelled_) return;
    write();
    ++turn_;
    changed_.notify_all();
  }

  void cancel() {
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
    changed_.notify_all();
  }

  bool is_cancelled() const { return cancelled_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t turn_ = 0;
  std::atomic<bool> cancelled_ = false;
};

class RowWriter {
 public:
  RowWriter(const Path& path, bool gzip, const Tensor& tensor, const Progress& progress)
      : entries_(tensor),
        progress_(progress),
        file_(path),
        // A typical field takes about eight bytes.
        chunk_rows_(ceil_div(tuning.text_chunk, std::int64_t{8} * (tensor.ndim() + 2))) {
    if (gzip) gzip_.emplace(file_);
  }

  void write(std::string_view header) && {
    if (gzip_) {
      gzip_->write(deflate_block(header));
    } else {
      file_.write(header);
    }
    const int threads = threads_for(entries_.size());
    parallel_for(threads, threads, [&](std::int64_t /*thread*/) {
      try {
        work();
      } catch (...) {
        turns_.cancel();
        throw;
      }
    });
    if (gzip_) gzip_->finish();
    file_.commit();
  }

 private:
  void work() {
    cpu::Tile tile(entries_);
    tile.want_first(entries_.column_count());
    const int longest_row = (entries_.column_count() * longest_index) + longest_value;
    const Buffer buffer(Dtype::uint8, std::min(chunk_rows_, entries_.size()) * longest_row);
    const std::int64_t chunks = ceil_div(entries_.size(), chunk_rows_);
    for (std::int64_t c = next_chunk_++; c < chunks && !turns_.is_cancelled(); c = next_chunk_++) {
      const Range rows{c * chunk_rows_, std::min((c + 1) * chunk_rows_, entries_.size())};
      const std::string_view text = format(tile, rows, buffer.data<char>());
      const DeflatedBlock block = gzip_ ? deflate_block(text) : DeflatedBlock();
      turns_.take(c, [&] {
        gzip_ ? gzip_->write(block) : file_.write(text);
        if (progress_) progress_(static_cast<double>(c + 1) / static_cast<double>(chunks));
      });
    }
  }

  std::string_view format(cpu::Tile& tile, Range rows, char* text) const {
    char* end = text;
    for_each_tile(rows, [&](Range range) {
      tile.read(range);
      end = visit_dtype(entries_.dtype(), [&]<class T>() {
        return put_rows(end, tile.columns(), static_cast<const T*>(tile.values(range)),
                        range.size());
      });
    });
    return {text, end};
  }

  cpu::AxisEntries entries_;
  const Progress& progress_;
  OutputFile file_;
  std::optional<GzipWriter> gzip_;
  std::int64_t chunk_rows_;
  std::atomic<std::int64_t> next_chunk_ = 0;
  Turns turns_;
};

}  // namespace

std::string value_text(const Scalar& value) {
  std::string text(longest_value, ' ');
  visit_dtype(value.dtype(),
              [&]<class T>() { text.resize(put_value(text.data(), value.as<T>()) - text.data()); });
  return text;
}

void write_rows(const Path& path, bool gzip, std::string_view header, const Tensor& tensor,
                const Progress& progress) {
  RowWriter(path, gzip, tensor, progress).write(header);
}

}  // namespace fibril::io
