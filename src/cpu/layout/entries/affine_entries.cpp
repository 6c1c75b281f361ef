#include "cpu/layout/entries/affine_entries.h"

#include "cpu/simd/vectorized.h"
#include "plan/arithmetic.h"

namespace fibril::cpu {
namespace {

std::vector<int> mapped_widths(std::span<const Affine> maps) {
  Shape extents;
  for (const Affine& map : maps) extents.push_back(map.extent);
  return widths_for(extents);
}

/// The arithmetic is unsigned, and may wrap on the way to a result that fits.
template <class From, class To>
void map_column(const Affine& map, const From* in, To* out, std::int64_t count) {
  const auto write = [&](auto divide) {
    vectorized([=, scale = static_cast<To>(map.scale), offset = static_cast<To>(map.offset)] {
      for (std::int64_t i = 0; i < count; ++i) {
        out[i] = (static_cast<To>(divide(in[i])) * scale) + offset;
      }
    });
  };
  if (map.divisor == 1) return write(std::identity{});
  write([by = Divisor<From>(map.divisor)](From coordinate) { return by.quotient(coordinate); });
}

}  // namespace

class AffineEntries::AffineReader final : public Reader {
 public:
  explicit AffineReader(const AffineEntries& entries)
      : entries_(entries),
        source_(entries.source_.reader()),
        inputs_(entries.column_count()),
        scratch_(entries.column_count(), entries.size()) {}

  void read(Range range, std::span<Column> columns) override {
    for (int c = 0; c < std::ssize(columns); ++c) {
      const bool in_place = columns[c].room == nullptr || entries_.leaves_alone(c);
      inputs_[c] = {.width = entries_.source_.width(c),
                    .room = in_place ? columns[c].room : scratch_.column(c)};
    }
    source_->read(range, inputs_);
    for (int c = 0; c < std::ssize(columns); ++c) {
      Column& column = columns[c];
      column.data = inputs_[c].data;
      if (inputs_[c].room == column.room) continue;
      visit_column(inputs_[c].width, [&]<class From>() {
        visit_column(column.width, [&]<class To>() {
          map_column(entries_.maps_[c], inputs_[c].as<From>(), static_cast<To*>(column.room),
                     range.size());
        });
      });
      column.data = column.room;
    }
  }

  const void* values(Range range, void* room) override { return source_->values(range, room); }

 private:
  const AffineEntries& entries_;
  std::unique_ptr<Reader> source_;
  std::vector<Column> inputs_;
  Scratch scratch_;
};

AffineEntries::AffineEntries(const Entries& source, std::vector<Affine> maps)
    : Entries(source.size(), source.dtype(), mapped_widths(maps)),
      source_(source),
      maps_(std::move(maps)) {}

bool AffineEntries::leaves_alone(int column) const {
  const Affine& map = maps_[column];
  return map.divisor == 1 && map.scale == 1 && map.offset == 0 &&
         width(column) == source_.width(column);
}

std::unique_ptr<Reader> AffineEntries::reader() const {
  return std::make_unique<AffineReader>(*this);
}

Array AffineEntries::shared_column(int column) const {
  return leaves_alone(column) ? source_.shared_column(column) : Array();
}

}  // namespace fibril::cpu
