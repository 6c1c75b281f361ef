#include "backend/cpu/compute/dense_product.h"

#include <array>
#include <numeric>
#include <utility>

#include "backend/cpu/compute/totals.h"
#include "backend/cpu/simd/strip.h"
#include "core/numbers.h"

namespace fibril::cpu {
namespace {

// Rows lie anywhere, so each is asked for this early.
constexpr std::int64_t entries_ahead = 20;

/// Entry i has the factor's cells from `cells + offsets[i]` on.
template <class Cell>
struct FactorRows {
  const Cell* cells;
  const std::int64_t* offsets;

  const Cell* operator[](std::int64_t i) const { return cells + offsets[i]; }
};

/// The work of a `RowKernel` on one strip of columns.
template <class Strip, class Factors, class Wide>
struct StripLoop {
  Strip strip;
  Factors factors;
  std::int64_t column;
  const Wide* scales;
  const std::int64_t* rows;
  Wide* result;

  template <bool Prefetches>
  void add_each(Range entries) const {
    for (std::int64_t i = entries.begin; i < entries.end; ++i) {
      if constexpr (Prefetches) {
        prefetch_factors(i + entries_ahead);
        strip.prefetch(result + rows[i + entries_ahead]);
      }
      Wide* row = result + rows[i];
      auto sums = strip.load(row);
      strip.store(sums += term(i), row);
    }
  }

  /// Sums stay in registers for as long as the entries stay in one row.
  void add_runs(Range entries, std::int64_t prefetch_end) const {
    for (std::int64_t i = entries.begin; i < entries.end;) {
      const std::int64_t row = rows[i];
      auto sums = strip.load(result + row);
      for (; i < entries.end && rows[i] == row; ++i) {
        if (i < prefetch_end) prefetch_factors(i + entries_ahead);
        sums += term(i);
      }
      strip.store(sums, result + row);
    }
  }

  Strip::Cells term(std::int64_t i) const {
    auto product = Strip::repeat(scales[i]);
    for (const auto& factor : factors) Strip::multiply(product, strip.load(factor[i] + column));
    return product;
  }

  [[gnu::always_inline]] void prefetch_factors(std::int64_t i) const {
    for (const auto& factor : factors) strip.prefetch(factor[i] + column);
  }
};

/// Adds the scaled, element-wise products of the factors' rows to the rows of a result.
template <class Wide, class Cell>
struct RowKernel {
  std::span<const FactorRows<Cell>> factors;
  const Wide* scales;
  std::int64_t length;
  bool is_far;  ///< Whether the rows are too many to stay in cache.

  void add_all(Range entries, const std::int64_t* rows, Wide* result) const {
    if (factors.size() == 2)
      return add_with(std::array{factors[0], factors[1]}, entries, rows, result);
    add_with(factors, entries, rows, result);
  }

  template <class Factors>
  void add_with(Factors each, Range entries, const std::int64_t* rows, Wide* result) const {
    // Where rows change all the time, a branch on that could not be predicted.
    const std::int64_t sampled = std::min<std::int64_t>(entries.size(), 256);
    const std::int64_t* first = rows + entries.begin;
    const bool has_runs = 8 * std::inner_product(first + 1, first + sampled, first, 0, std::plus{},
                                                 std::not_equal_to{}) <
                          sampled;
    for_strips<Wide, 4, 2, 1>(length, [=, *this](auto strip, std::int64_t column) {
      const Range early{entries.begin, is_far ? std::max(entries.end - entries_ahead, entries.begin)
                                              : entries.begin};
      const StripLoop<decltype(strip), Factors, Wide> loop{strip,  each, column,
                                                           scales, rows, result + column};
      if (has_runs) return loop.add_runs(entries, early.end);
      loop.template add_each<true>(early);
      loop.template add_each<false>({early.end, entries.end});
    });
  }

  /// The sum along an entry's row.
  Wide total(std::int64_t i) const {
    Wide sum{};
    for (std::int64_t j = 0; j < length; ++j) {
      Wide term = scales[i];
      for (const FactorRows<Cell>& factor : factors) term = times<Wide>(term, factor[i][j]);
      sum += term;
    }
    return sum;
  }
};

/// One thread's work on a product, a tile at a time.
template <class Wide, class Cell>
class TileMultiplier {
 public:
  TileMultiplier(const Entries& entries, const DenseProduct& product)
      : product_(product),
        tile_(entries),
        numbers_(2, entries.size(), sizeof(Wide)),
        offsets_(std::ssize(product.factors) + 1, entries.size()) {
    tile_.want_first(entries.column_count());
    std::int64_t bytes = product.rows * product.row_width * sizeof(Wide);
    for (const Factor& factor : product.factors) bytes += factor.cells.nbytes();
    is_far_ = bytes > 4 * tuning.cached_bytes;
  }

  /// Returns where each entry's row starts in the result. The caller may change that.
  std::span<std::int64_t> read(Range range) {
    tile_.read(range);
    for (std::int64_t f = 0; const Factor& factor : product_.factors) {
      flatten(tile_.columns(), factor.strides.by_column, offsets(++f), range.size());
    }
    flatten(tile_.columns(), product_.strides.by_column, offsets(0), range.size());
    values_ = static_cast<const Wide*>(tile_.values_as(dtype_of<Wide>, range, numbers_.column(0)));
    return {offsets(0), static_cast<std::size_t>(range.size())};
  }

  /// Adds some of the tile's entries. The last free index is left to the inner loops.
  void add(Range entries, Wide* result) {
    if (entries.size() == 0) return;
    const Shape& extents = product_.free_extents;
    Shape free(extents.size());
    const auto advance = [&] {
      for (auto index = std::ssize(free) - 2; index >= 0; free[index--] = 0) {
        if (++free[index] < extents[index]) return true;
      }
      return false;
    };
    do {
      Interruption::poll();
      add_at(free, entries, result + offset_of(free, product_.strides));
    } while (advance());
  }

 private:
  static std::int64_t offset_of(const Shape& free, const ProductStrides& strides) {
    return std::inner_product(free.begin(), free.end(), strides.by_free.begin(), std::int64_t{0});
  }

  static bool has_last_index(const ProductStrides& strides) {
    return !strides.by_free.empty() && strides.by_free.back() != 0;
  }

  std::int64_t* offsets(std::int64_t column) const { return offsets_.column<std::int64_t>(column); }

  void add_at(const Shape& free, Range entries, Wide* result) {
    const Wide* scales = values_;
    Wide* scaled = numbers_.column<Wide>(1);
    with_rows_.clear();
    for (std::int64_t f = 0; const Factor& factor : product_.factors) {
      const auto* cells = static_cast<const Cell*>(factor.cells.data());
      const FactorRows<Cell> rows{cells + offset_of(free, factor.strides), offsets(++f)};
      if (has_last_index(factor.strides)) {
        with_rows_.push_back(rows);
        continue;
      }
      for (std::int64_t i = entries.begin; i < entries.end; ++i) {
        scaled[i] = times<Wide>(scales[i], *rows[i]);
      }
      scales = scaled;
    }
    const std::int64_t* rows = offsets(0);
    if (!with_rows_.empty()) {
      const RowKernel<Wide, Cell> kernel{with_rows_, scales, product_.free_extents.back(), is_far_};
      if (has_last_index(product_.strides)) {
        return kernel.add_all(entries, rows, result);
      }
      for (std::int64_t i = entries.begin; i < entries.end; ++i) scaled[i] = kernel.total(i);
      scales = scaled;
    }
    for (std::int64_t i = entries.begin; i < entries.end; ++i) result[rows[i]] += scales[i];
  }

  const DenseProduct& product_;
  Tile tile_;
  Scratch numbers_;
  Scratch offsets_;
  bool is_far_;
  const Wide* values_ = nullptr;
  std::vector<FactorRows<Cell>> with_rows_;
};

/// Calls `visit.operator()<Wide, Cell>()`.
template <class Visit>
void visit_product(const DenseProduct& product, Visit visit) {
  if (!product.factors.empty() && product.factors[0].cells.dtype() == Dtype::float32) {
    return visit.template operator()<double, float>();
  }
  visit_wide(product.dtype, [&]<class Wide>() { visit.template operator()<Wide, Wide>(); });
}

/// Adding to a page that is still untouched would fault it in twice: to read, and to write.
Buffer zeroed_sums(Dtype dtype, std::int64_t size) {
  Buffer sums = Buffer::zeroed(dtype, size);
  sums.touch_pages();
  return sums;
}

}  // namespace

Array multiply_rows(const Entries& entries, const DenseProduct& product) {
  // A row is written by the tile in which it starts. Later tiles set their share of it aside.
  const std::int64_t width = product.row_width;
  const Buffer result = zeroed_sums(product.dtype, product.rows * width);
  std::vector<std::int64_t> carried_rows(ceil_div(entries.size(), tuning.tile));
  const Buffer carried = Buffer::zeroed(product.dtype, std::ssize(carried_rows) * width);
  visit_product(product, [&]<class Wide, class Cell>() {
    for_each_tiled_part(entries.size(), [&](Range part) {
      TileMultiplier<Wide, Cell> multiplier(entries, product);
      std::int64_t open_row =
          part.begin > 0 ? multiplier.read({part.begin - 1, part.begin})[0] : -1;
      for_each_tile(part, [&](Range range) {
        const std::int64_t tile = range.begin / tuning.tile;
        const auto rows = multiplier.read(range);
        const std::int64_t continuing = std::ranges::upper_bound(rows, open_row) - rows.begin();
        carried_rows[tile] = rows.front();
        open_row = rows.back();
        std::fill_n(rows.begin(), continuing, 0);
        multiplier.add({0, continuing}, carried.data<Wide>() + (tile * width));
        multiplier.add({continuing, range.size()}, result.data<Wide>());
      });
    });
    for (const Wide* from = carried.data<Wide>(); const std::int64_t row : carried_rows) {
      add_sums({product.dtype, result.at(row), width}, std::exchange(from, from + width));
    }
  });
  return result.array();
}

Array multiply_chunks(const Entries& entries, const DenseProduct& product, int chunk_count) {
  const std::int64_t cells = product.rows * product.row_width;
  const Parts chunks(entries.size(), chunk_count);
  const Buffer totals(product.dtype, cells);
  visit_product(product, [&]<class Wide, class Cell>() {
    sum_chunks(chunk_count, threads_for(entries.size()), {product.dtype, totals.at(0), cells},
               [&](int chunk, void* sums) {
                 TileMultiplier<Wide, Cell> multiplier(entries, product);
                 for_each_tile(chunks[chunk], [&](Range range) {
                   multiplier.read(range);
                   multiplier.add({0, range.size()}, static_cast<Wide*>(sums));
                 });
               });
  });
  return totals.array();
}

}  // namespace fibril::cpu
