#include "linalg/sliced_matrix.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "cpu/kernels/executor.h"

namespace fibril::linalg {
namespace {

using fibers::Index32;
constexpr int lanes = Slice8::lanes;
constexpr std::int64_t most_window_rows = 1024;

bool are_exact_as_float32(const Array& values) {
  if (values.dtype() == Dtype::float32) return true;
  const auto is_exact = [](double value) {
    return std::abs(value) < 0x1p127 && static_cast<float>(value) == value;
  };
  return std::ranges::all_of(values.as<double>(), is_exact);
}

/// Writes the slices of one window.
template <class Given, class Stored>
class WindowWriter {
 public:
  WindowWriter(const fibers::Fibers& rows, SlicedMatrix& matrix, std::int64_t window)
      : matrix_(matrix),
        rows_{matrix.first_rows[window], matrix.first_rows[window + 1]},
        starts_(fibers::Indices(rows.starts) + rows_.begin),
        columns_(elements<Index32>(rows.inner)),
        given_(elements<Given>(rows.values)),
        words_(matrix.words.data<std::uint16_t>() + (2 * starts_[0])),
        values_(matrix.values.data<Stored>() + starts_[0]) {}

  void write() {
    std::uint16_t* places = matrix_.places.data<std::uint16_t>() + rows_.begin;
    sort_by_length(places);
    for (std::int64_t done = 0; done < rows_.size(); done += lanes) {
      std::array<Range, lanes> entries{};  // The last slice of the matrix may have fewer rows.
      for (int lane = 0; lane < std::min<std::int64_t>(lanes, rows_.size() - done); ++lane) {
        entries[lane] = {starts_[places[done + lane]], starts_[places[done + lane] + 1]};
      }
      const Slice8 slice = matrix_.slices[(rows_.begin + done) / lanes] = describe(entries);
      write_entries(slice, entries, matrix_.tail_lengths.data<Index32>() + rows_.begin + done);
    }
  }

 private:
  std::int64_t length(std::int64_t place) const { return starts_[place + 1] - starts_[place]; }

  /// Rows of one length stay in order, so that neighbours in a grid share a slice.
  void sort_by_length(std::uint16_t* places) const {
    constexpr std::int64_t long_row = 127;
    std::array<std::int32_t, long_row + 2> next{};
    for (std::int64_t k = 0; k < rows_.size(); ++k) ++next[std::min(length(k), long_row) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    const std::int32_t first_long = next[long_row];
    for (std::int64_t k = 0; k < rows_.size(); ++k)
      places[next[std::min(length(k), long_row)]++] = static_cast<std::uint16_t>(k);
    std::sort(places + first_long, places + rows_.size(),
              [&](int a, int b) { return std::pair(length(a), a) < std::pair(length(b), b); });
  }

  Slice8 describe(const std::array<Range, lanes>& entries) const {
    // The rows are sorted, and those past the end of the matrix are empty.
    const std::int64_t shortest = std::min(entries.front().size(), entries.back().size());
    const bool has_tails =
        std::ranges::any_of(entries, [=](Range row) { return row.size() > shortest; });
    Slice8 slice{static_cast<Index32>(shortest), 0, Slice8::Columns::diagonal, has_tails};
    bool is_diagonal = !slice.has_tails;
    for (std::int64_t step = 0; step < slice.steps && is_diagonal; ++step) {
      for (int lane = 1; lane < lanes; ++lane) {
        is_diagonal &=
            columns_[entries[lane].begin + step] - lane == columns_[entries[0].begin + step];
      }
    }
    if (is_diagonal) return slice;
    Index32 least = fibers::largest_index32;
    Index32 most = 0;
    for (const Range row : entries) {
      if (row.size() == 0) continue;
      least = std::min(least, columns_[row.begin]);
      most = std::max(most, columns_[row.end - 1]);
    }
    const bool is_near = most - least < 1 << 16;
    slice.columns = is_near ? Slice8::Columns::near : Slice8::Columns::far;
    slice.base = is_near ? least : 0;
    return slice;
  }

  void write_entries(const Slice8 slice, const std::array<Range, lanes> entries,
                     Index32* tail_lengths) {
    const auto for_entries = [&](auto write) {
      for (std::int64_t step = 0; step < slice.steps; ++step) {
        cpu::unrolled<lanes>([&](int lane) { write(entries[lane].begin + step); });
      }
      if (!slice.has_tails) return;
      for (const Range row : entries) {
        for (std::int64_t entry = row.begin + slice.steps; entry < row.end; ++entry) write(entry);
      }
    };
    std::uint16_t* words = words_;
    const auto write_far = [&](std::int64_t entry) {
      std::memcpy(std::exchange(words, words + 2), columns_ + entry, sizeof(Index32));
    };
    if (slice.columns == Slice8::Columns::near) {
      for_entries([&](std::int64_t entry) {
        *words++ = static_cast<std::uint16_t>(columns_[entry] - slice.base);
      });
    } else if (slice.columns == Slice8::Columns::far) {
      for_entries(write_far);
    } else {
      for (std::int64_t entry = entries[0].begin; entry < entries[0].end; ++entry) write_far(entry);
    }
    words_ = words;
    Stored* values = values_;
    for_entries(
        [&, given = given_](std::int64_t entry) { *values++ = static_cast<Stored>(given[entry]); });
    values_ = values;
    for (const Range row : entries)
      *tail_lengths++ = static_cast<Index32>(row.size() - slice.steps);
  }

  SlicedMatrix& matrix_;
  Range rows_;
  fibers::Indices starts_;  // From the window's first row on.
  const Index32* columns_;
  const Given* given_;
  std::uint16_t* words_;
  Stored* values_;
};

}  // namespace

SlicedMatrix::SlicedMatrix(const fibers::Fibers& rows)
    : slices(ceil_div(rows.count(), lanes)),
      places(Dtype::uint16, rows.count()),
      tail_lengths(Dtype::int32, std::ssize(slices) * lanes),
      words(Dtype::uint16, 2 * rows.entries()),
      values(are_exact_as_float32(rows.values) ? Dtype::float32 : Dtype::float64, rows.entries()) {
  // A window is one thread's least work, so it has fewer rows where they are long.
  constexpr std::int64_t fewest_rows = 8 * lanes;
  const fibers::Indices starts = rows.starts;
  for (std::int64_t row = 0;;) {
    first_rows.push_back(row);
    first_entries.push_back(starts[row]);
    costs_before.push_back(starts[row] + (2 * row));
    if (row == rows.count()) break;
    const std::int64_t limit = std::min(row + most_window_rows, rows.count());
    do row = std::min(row + fewest_rows, limit);
    while (row < limit && starts[row] - first_entries.back() < tuning.grain / 2);
  }
  fibers::Shares(costs_before.data(), std::ssize(first_rows) - 1, 2).run([&](int, Range windows) {
    for (std::int64_t window = windows.begin; window < windows.end; ++window) {
      if (rows.values.dtype() == Dtype::float32) {
        WindowWriter<float, float>(rows, *this, window).write();
      } else if (values.dtype() == Dtype::float32) {
        WindowWriter<double, float>(rows, *this, window).write();
      } else {
        WindowWriter<double, double>(rows, *this, window).write();
      }
    }
  });
}

std::int64_t SlicedMatrix::bytes_for(std::int64_t rows, std::int64_t entries, Dtype dtype) {
  return (entries * (4 + itemsize(dtype))) + (8 * rows) + 128;
}

std::int64_t SlicedMatrix::nbytes() const {
  const auto tables =
      (slices.size() * sizeof(Slice8)) + (3 * first_rows.size() * sizeof(std::int64_t));
  return places.nbytes() + tail_lengths.nbytes() + words.nbytes() + values.nbytes() +
         static_cast<std::int64_t>(tables);
}

}  // namespace fibril::linalg
