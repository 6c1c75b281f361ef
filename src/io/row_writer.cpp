#include "io/row_writer.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <condition_variable>
#include <mutex>

#include "core/dtype.h"
#include "cpu/layout/entries/axis_entries.h"
#include "io/gzip_writer.h"

namespace fibril::io {
namespace {

// The longest fields, each with its separator: 2^63 has 19 digits, and -2.2250738585072014e-308 has
// 24 characters. A complex value has two such fields.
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

/// Appends a tile's rows at `at`, and returns where they end. A pattern has null `values`.
template <class T>
char* put_rows(char* at, std::span<const cpu::Column> columns, const T* values,
               std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    for (const cpu::Column& column : columns) {
      at = std::to_chars(at, at + longest_index, column[i] + 1).ptr;
      *at++ = ' ';
    }
    at = values == nullptr ? at - 1 : put_value(at, values[i]);
    *at++ = '\n';
  }
  return at;
}

/// Threads format and compress a chunk of rows each, and take turns to write them in order.
class RowWriter {
 public:
  RowWriter(const Path& path, bool gzip, const Tensor& tensor, bool pattern)
      : entries_(tensor), file_(path), gzip_(gzip), pattern_(pattern) {}

  void write(std::string_view header, const Progress& progress) && {
    if (gzip_) file_.write(gzip_header);
    put(0, header, {});
    const int threads = threads_for(entries_.size());
    parallel_for(threads, threads, [&](std::int64_t /*thread*/) {
      try {
        work(progress);
      } catch (...) {
        pass_turn(cancelled);
        throw;
      }
    });
    if (gzip_) file_.write(gzip_trailer(written_));
    file_.commit();
  }

 private:
  static constexpr int cancelled = -1;

  void work(const Progress& progress) {
    // A typical field takes about eight bytes.
    const std::int64_t step =
        ceil_div(tuning.text_chunk, std::int64_t{8} * (entries_.column_count() + 2));
    cpu::Tile tile(entries_);
    tile.want_first(entries_.column_count());
    const int longest_row = (entries_.column_count() * longest_index) + longest_value;
    const Buffer buffer(Dtype::uint8, std::min(step, entries_.size()) * longest_row);
    for (int c = next_chunk_++; c * step < entries_.size() && turn_ != cancelled;
         c = next_chunk_++) {
      const Range rows{c * step, std::min((c + 1) * step, entries_.size())};
      put(c + 1, format(tile, rows, buffer.data<char>()), progress, rows.end);
    }
  }

  /// Waits until all earlier turns are written, and then writes the text. Writes nothing if some
  /// thread has failed.
  void put(int turn, std::string_view text, const Progress& progress, std::int64_t rows = 0) {
    const std::string deflated = gzip_ ? deflate_block(text) : "";
    const Checksum checksum = gzip_ ? Checksum::of(text.data(), std::ssize(text)) : Checksum();
    if (!wait_for_turn(turn)) return;
    file_.write(gzip_ ? deflated : text);
    written_.append(checksum);
    if (progress) progress(static_cast<double>(rows) / static_cast<double>(entries_.size()));
    pass_turn(turn + 1);
  }

  // std::atomic::wait would be shorter, but with MinGW it loses notifications.
  bool wait_for_turn(int turn) {
    std::unique_lock lock(mutex_);
    turn_passed_.wait(lock, [&] { return turn_ == turn || turn_ == cancelled; });
    return turn_ == turn;
  }

  void pass_turn(int turn) {
    const std::scoped_lock lock(mutex_);
    if (turn_ != cancelled) turn_ = turn;
    turn_passed_.notify_all();
  }

  std::string_view format(cpu::Tile& tile, Range rows, char* text) const {
    char* end = text;
    for_each_tile(rows, [&](Range range) {
      tile.read(range);
      const void* values = pattern_ ? nullptr : tile.values(range);
      end = visit_dtype(entries_.dtype(), [&]<class T>() {
        return put_rows(end, tile.columns(), static_cast<const T*>(values), range.size());
      });
    });
    return {text, end};
  }

  cpu::AxisEntries entries_;
  OutputFile file_;
  bool gzip_;
  bool pattern_;
  Checksum written_;
  std::atomic<int> next_chunk_ = 0;
  std::atomic<int> turn_ = 0;  // The header has turn 0.
  std::mutex mutex_;
  std::condition_variable turn_passed_;
};

}  // namespace

std::string value_text(const Scalar& value) {
  std::string text(longest_value, ' ');
  visit_dtype(value.dtype(),
              [&]<class T>() { text.resize(put_value(text.data(), value.as<T>()) - text.data()); });
  return text;
}

void write_rows(const Path& path, bool gzip, std::string_view header, const Tensor& tensor,
                bool pattern, const Progress& progress) {
  RowWriter(path, gzip, tensor, pattern).write(header, progress);
}

}  // namespace fibril::io
