#include "cpu/lists.h"

#include <cstring>

#include "cpu/values.h"

namespace fibril::cpu {
namespace {

/// Coordinates that were pinned narrower than a tile's columns are widened.
std::vector<int> column_widths(const std::vector<Array>& columns) {
  std::vector<int> widths;
  for (const Array& column : columns) widths.push_back(std::max(itemsize(column.dtype()), 4));
  return widths;
}

class ArrayReader final : public Reader {
 public:
  ArrayReader(std::span<const Array> columns, const Array& values)
      : columns_(columns), values_(values) {}

  void read(Range range, std::span<Column> columns) override {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      columns[c].data = address_of(columns_[c], range.begin);
    }
  }

  const void* values(Range range, void* /*room*/) override {
    return address_of(values_, range.begin);
  }

 private:
  std::span<const Array> columns_;
  const Array& values_;
};

}  // namespace

ArrayEntries::ArrayEntries(std::vector<Array> columns, const Array& values)
    : ArrayEntries(std::move(columns), values, values.size()) {}

ArrayEntries::ArrayEntries(std::vector<Array> columns, std::int64_t size)
    : ArrayEntries(std::move(columns), {}, size) {}

ArrayEntries::ArrayEntries(std::vector<Array> columns, Array values, std::int64_t size)
    : Entries(size, values.dtype(), column_widths(columns)),
      columns_(std::move(columns)),
      values_(std::move(values)) {
  for (Array& column : columns_) {
    if (itemsize(column.dtype()) < 4) column = cast_array(column, Dtype::int32);
  }
}

std::unique_ptr<Reader> ArrayEntries::reader() const {
  return std::make_unique<ArrayReader>(columns_, values_);
}

Array iota(std::int64_t count) {
  const Buffer numbers(Dtype::int64, count);
  for_each_part(count, [&](Range part) {
    count_from(part.begin, numbers.data<std::int64_t>() + part.begin, part.size());
  });
  return numbers.array();
}

Array pick(const Array& from, const Array& index) {
  const Buffer picked(from.dtype(), index.size());
  for_each_part(index.size(), [&](Range part) {
    gather_far(from.data(), &index.as<std::int64_t>()[part.begin], picked.at(part.begin),
               picked.width(), part.size());
  });
  return picked.array();
}

std::vector<Array> pick(std::vector<Array> columns, const Array& index) {
  for (Array& column : columns) column = pick(column, index);
  return columns;
}

Array repeat(const Array& from, const Array& starts) {
  const auto bounds = starts.as<std::int64_t>();
  const Buffer repeated(from.dtype(), bounds.back());
  visit_width(repeated.width(), [&](auto size) {
    for_each_part(repeated.size(), [&](Range part) {
      for_each_piece(bounds, part, [&](std::size_t run, Range piece, std::int64_t at) {
        std::array<std::byte, size> element{};
        std::memcpy(element.data(), static_cast<const std::byte*>(from.data()) + (run * size),
                    size);
        std::byte* to = repeated.at(part.begin + at);
        for (std::int64_t i = 0; i < piece.size(); ++i) {
          std::memcpy(to + (i * size), element.data(), size);
        }
      });
    });
  });
  return repeated.array();
}

}  // namespace fibril::cpu
