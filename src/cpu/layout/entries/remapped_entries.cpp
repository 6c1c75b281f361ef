#include "cpu/layout/entries/remapped_entries.h"

#include <ranges>

#include "cpu/layout/entries/regroup.h"

namespace fibril::cpu {
namespace {

int width_of(const Entries& source, const Remap& remap, int column) {
  return column < remap.source_columns ? source.width(column)
                                       : itemsize(index_dtype(remap.extents[column]));
}

std::vector<int> result_widths(const Entries& source, const Remap& remap) {
  std::vector<int> widths = remap.results;
  for (int& column : widths) column = width_of(source, remap, column);
  return widths;
}

class RemapReader final : public Reader {
 public:
  RemapReader(const Entries& source, const Remap& remap)
      : source_(source.reader()),
        remap_(remap),
        columns_(remap.extents.size()),
        scratch_(std::ssize(columns_) + 2, source.size()) {  // Flat indices take up to two columns.
    for (int c = 0; c < std::ssize(columns_); ++c) columns_[c].width = width_of(source, remap, c);
    digits_.reserve(columns_.size());
  }

  void read(Range range, std::span<Column> results) override {
    assign_rooms(results);
    source_->read(range, std::span(columns_).first(remap_.source_columns));
    for (const Regroup& step : remap_.steps) {
      if (is_wanted(step)) run(step, range.size());
    }
    for (std::size_t level = 0; level < results.size(); ++level) {
      results[level].data = columns_[remap_.results[level]].data;
    }
  }

  const void* values(Range range, void* room) override { return source_->values(range, room); }

 private:
  bool is_wanted(const Regroup& step) const {
    return std::ranges::any_of(step.outputs, [&](int c) { return columns_[c].room != nullptr; });
  }

  /// Works back from the wanted results to the steps and source columns that they need.
  void assign_rooms(std::span<const Column> results) {
    for (Column& column : columns_) column.room = nullptr;
    for (std::size_t level = 0; level < results.size(); ++level) {
      columns_[remap_.results[level]].room = results[level].room;
    }
    for (const Regroup& step : std::views::reverse(remap_.steps)) {
      if (!is_wanted(step)) continue;
      for (const int c : step.inputs) columns_[c].room = scratch_.column(c);
      for (const int c : step.outputs) {
        if (columns_[c].room == nullptr) columns_[c].room = scratch_.column(c);
      }
    }
  }

  void run(const Regroup& step, std::int64_t count) {
    digits_.clear();
    for (const int c : step.inputs) digits_.push_back({&columns_[c], remap_.extents[c]});
    for (const int c : step.outputs) digits_.push_back({&columns_[c], remap_.extents[c]});
    const std::span digits(digits_);
    regroup(step.arithmetic, digits.first(step.inputs.size()), digits.last(step.outputs.size()),
            scratch_.column(std::ssize(columns_)), count);
  }

  std::unique_ptr<Reader> source_;
  const Remap& remap_;
  std::vector<Column> columns_;
  std::vector<Digit> digits_;
  Scratch scratch_;
};

}  // namespace

RemappedEntries::RemappedEntries(const Entries& source, const Remap& remap)
    : Entries(source.size(), source.dtype(), result_widths(source, remap)),
      source_(source),
      remap_(remap) {}

std::unique_ptr<Reader> RemappedEntries::reader() const {
  return std::make_unique<RemapReader>(source_, remap_);
}

Array RemappedEntries::shared_column(int column) const {
  const int origin = remap_.results[column];
  return origin < remap_.source_columns ? source_.shared_column(origin) : Array();
}

}  // namespace fibril::cpu
