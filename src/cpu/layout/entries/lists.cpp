#include "cpu/layout/entries/lists.h"

#include <cstring>

#include "core/shape.h"
#include "cpu/layout/entries/remapped_entries.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

/// Coordinates that were pinned narrower than a tile's columns are widened.
std::vector<int> column_widths(const std::vector<Array>& columns) {
  std::vector<int> widths;
  for (const Array& column : columns) widths.push_back(std::max(itemsize(column.dtype()), 4));
  return widths;
}

template <class Map>
Array map_positions(const Array& positions, Map map) {
  const Buffer mapped(Dtype::int64, positions.size());
  for_each_part(mapped.size(), [&](Range part) {
    std::ranges::transform(positions.as<std::int64_t>().subspan(part.begin, part.size()),
                           mapped.data<std::int64_t>() + part.begin, map);
  });
  return mapped.array();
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

Array iota(std::int64_t count, std::int64_t first) {
  const Buffer numbers(Dtype::int64, count);
  for_each_part(count, [&](Range part) {
    count_from(first + part.begin, numbers.data<std::int64_t>() + part.begin, part.size());
  });
  return numbers.array();
}

Array progression(std::int64_t first, std::int64_t step, std::int64_t count) {
  const Buffer numbers(Dtype::int64, count);
  for (std::int64_t i = 0; i < count; ++i) numbers.data<std::int64_t>()[i] = first + (i * step);
  return numbers.array();
}

Array ravel_grid(const Array& outer, const Array& inner, std::int64_t extent) {
  const Buffer positions(Dtype::int64, outer.size() * inner.size());
  auto* next = positions.data<std::int64_t>();
  for (const std::int64_t row : outer.as<std::int64_t>()) {
    for (const std::int64_t column : inner.as<std::int64_t>()) *next++ = (row * extent) + column;
  }
  return positions.array();
}

std::vector<Array> unravel(const Array& positions, const Shape& shape) {
  if (positions.size() == 0) return std::vector(shape.size(), positions);
  const std::int64_t cells = merged_extent(shape);
  const Remap remap = plan_remap({{cells}, Format()}, {shape, Format()}, Order::row_major);
  const ArrayEntries flat({as_dtype(positions, index_dtype(cells))}, positions.size());
  return collect_columns(RemappedEntries(flat, remap));
}

Array ravel(std::vector<Array> columns, const Shape& shape) {
  const Remap remap =
      plan_remap({shape, Format()}, {{merged_extent(shape)}, Format()}, Order::row_major);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    columns[axis] = as_dtype(columns[axis], index_dtype(shape[axis]));
  }
  const ArrayEntries cells(columns, columns[0].size());
  return as_dtype(collect_columns(RemappedEntries(cells, remap))[0], Dtype::int64);
}

std::vector<Array> add_with_carry(std::vector<Array> columns, const Shape& addend,
                                  const Shape& shape) {
  const Buffer carries = Buffer::zeroed(Dtype::uint8, columns.empty() ? 0 : columns[0].size());
  for (std::size_t axis = columns.size(); axis-- > 0;) {
    const Array digits = as_dtype(columns[axis], index_dtype(shape[axis]));
    const Buffer sums(digits.dtype(), digits.size());
    visit_column(sums.width(), [&]<class T>() {
      for_each_part(sums.size(), [&, extent = static_cast<T>(shape[axis])](Range part) {
        auto* carry = carries.data<std::uint8_t>();
        for (std::int64_t i = part.begin; i < part.end; ++i) {
          const T sum =
              static_cast<const T*>(digits.data())[i] + static_cast<T>(addend[axis]) + carry[i];
          carry[i] = sum >= extent;
          sums.data<T>()[i] = sum >= extent ? sum - extent : sum;
        }
      });
    });
    columns[axis] = sums.array();
  }
  return columns;
}

Array close_holes(const Array& positions, const Array& holes) {
  return map_positions(positions, [holes = holes.as<std::int64_t>()](std::int64_t position) {
    return position - (std::ranges::lower_bound(holes, position) - holes.begin());
  });
}

Array open_holes(const Array& positions, const Array& holes) {
  return map_positions(positions, [holes = holes.as<std::int64_t>()](std::int64_t position) {
    const auto is_before = [&](const std::int64_t& hole) {
      return hole - (&hole - holes.data()) <= position;
    };
    return position + (std::ranges::partition_point(holes, is_before) - holes.begin());
  });
}

Array all_but(const Array& some, std::int64_t count) {
  const Buffer remains = filled_buffer(true, count);
  for (const std::int64_t number : some.as<std::int64_t>()) remains.data<bool>()[number] = false;
  return where_true(remains.array());
}

Array where_true(const Array& flags) {
  // The flags may belong to the caller, and may change. So they are read only once, into a buffer
  // that has room for every position.
  const auto* bytes = static_cast<const std::uint8_t*>(flags.data());
  const Buffer places(Dtype::int64, flags.size());
  auto* next = places.data<std::int64_t>();
  for (std::int64_t i = 0, count = flags.size(); i < count; ++i) {
    *next = i;
    next += bytes[i] != 0 ? 1 : 0;
  }
  return places.array(next - places.data<std::int64_t>());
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
