#include <fibril/builder.h>
#include <fibril/errors.h>

#include <cstring>

#include "core/errors.h"
#include "cpu/layout/entries/listed_entries.h"
#include "cpu/layout/entries/observed_order.h"
#include "cpu/layout/sort/sorted_entries.h"

namespace fibril {
namespace detail {

/// Room for entries: a column for each axis, and the values.
struct Room {
  Room(const Shape& shape, Dtype dtype, std::int64_t entries) {
    int entry_bytes = itemsize(dtype);
    for (const std::int64_t extent : shape) entry_bytes += itemsize(index_dtype(extent));
    require_memory(Natural(entries) * entry_bytes, cat("room for ", entries, " entries"));
    for (const std::int64_t extent : shape) columns.emplace_back(index_dtype(extent), entries);
    values = Buffer(dtype, entries);
  }

  std::vector<Buffer> columns;
  Buffer values;
};

}  // namespace detail

using detail::Room;

struct Builder::State {
  Layout layout;
  std::optional<std::int64_t> capacity;
  Room room;
  std::int64_t size = 0;

  std::vector<ArrayView> coords() const {
    std::vector<ArrayView> views;
    for (const Buffer& column : room.columns) {
      views.emplace_back(column.dtype(), column.at(0), size);
    }
    return views;
  }

  ArrayView values() const { return {room.values.dtype(), room.values.at(0), size}; }

  cpu::ListedEntries entries() const {
    return {coords(), values(), layout.shape(), room.values.dtype()};
  }

  /// Calls `write(room)` to append `count` entries. The size only grows once `write` has returned,
  /// so an exception adds nothing.
  template <class Write>
  void add(std::string_view operation, std::int64_t count, Write write) {
    if (count <= room.values.size() - size) {
      write(room);
    } else if (capacity) {
      throw CapacityError(cat(operation, ": the builder holds ", size, " entries, and ", count,
                              " more would pass its capacity of ", *capacity,
                              "; give it a larger capacity, or none"));
    } else {
      Room larger(layout.shape(), room.values.dtype(), size + std::max(size, count));
      cpu::copy_entries(entries(), larger.columns, larger.values);
      write(larger);
      room = std::move(larger);
    }
    size += count;
  }
};

Builder::Builder(const Shape& shape, Dtype dtype, const BuilderOptions& options) {
  as_operation("Builder", [&] {
    const std::int64_t entries = options.capacity.value_or(0);
    if (entries < 0) throw InvalidArgument("the capacity cannot be negative, but is ", entries);
    state_ = std::make_unique<State>(State{.layout = {shape, Format()},
                                           .capacity = options.capacity,
                                           .room = {shape, dtype, entries}});
  });
}

Builder::Builder(Builder&&) noexcept = default;
Builder& Builder::operator=(Builder&&) noexcept = default;
Builder::~Builder() = default;

const Shape& Builder::shape() const { return state_->layout.shape(); }
Dtype Builder::dtype() const { return state_->room.values.dtype(); }
std::int64_t Builder::size() const { return state_->size; }
std::optional<std::int64_t> Builder::capacity() const { return state_->capacity; }

std::int64_t Builder::nbytes() const {
  std::int64_t total = state_->room.values.nbytes();
  for (const Buffer& column : state_->room.columns) total += column.nbytes();
  return total;
}

void Builder::append(std::span<const std::int64_t> coord, const Scalar& value) {
  as_operation("append", [&] {
    const auto inside = [](std::int64_t at, std::int64_t extent) { return at >= 0 && at < extent; };
    if (!std::ranges::equal(coord, shape(), inside)) {
      throw InvalidArgument(coord, " is not a cell of shape ", shape(),
                            "; give one coordinate per axis, from 0 to one less than the extent");
    }
    const Scalar stored = value.to(dtype());
    state_->add("append", 1, [&](const Room& room) {
      for (std::size_t axis = 0; const Buffer& column : room.columns) {
        cpu::copy_indices(&coord[axis++], 8, column.at(size()), column.width(), 1);
      }
      std::memcpy(room.values.at(size()), stored.data(), room.values.width());
    });
  });
}

void Builder::extend(const std::vector<ArrayView>& coords, ArrayView values) {
  as_operation("extend", [&] {
    const cpu::ListedEntries more(coords, values, shape(), dtype());
    state_->add("extend", more.size(), [&](const Room& room) {
      cpu::copy_entries(more, room.columns, room.values, size());
    });
  });
}

Entry Builder::operator[](std::int64_t index) const {
  if (index < -size() || index >= size()) {
    throw OutOfRange("Builder: there is no entry ", index, " among ", size(), " entries");
  }
  if (index < 0) index += size();
  Entry entry{.coord = {}, .value = {dtype(), state_->room.values.at(index)}};
  for (const Buffer& column : state_->room.columns) {
    entry.coord.push_back(cpu::index_at(column.array(), index));
  }
  return entry;
}

void Builder::sort() {
  as_operation("sort", [&] {
    const Layout& layout = state_->layout;
    const auto sorted = cpu::SortedEntries::sort(state_->entries(), layout, {0, layout.rank()});
    cpu::copy_entries(sorted, state_->room.columns, state_->room.values);
  });
}

bool Builder::is_canonical() const { return cpu::observe_order(state_->entries()).is_canonical; }

void Builder::clear() { state_->size = 0; }

std::vector<ArrayView> Builder::coords() const { return state_->coords(); }
ArrayView Builder::values() const { return state_->values(); }

}  // namespace fibril
