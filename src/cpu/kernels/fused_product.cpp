#include "cpu/kernels/fused_product.h"

#include <array>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/numbers.h"
#include "cpu/kernels/totals.h"
#include "cpu/simd/strip.h"

namespace fibril::cpu {
namespace {

// Dense rows lie anywhere in memory, so each is prefetched this many entries ahead.
constexpr std::int64_t entries_ahead = 16;

/// Where each entry's row starts in a dense array. An array that one coordinate indexes takes the
/// tile's own 32-bit column. For any other, `Index` is 64 bits and the coordinates are flattened.
template <class Index>
struct Offsets {
  const Index* indices;
  std::int64_t stride;

  std::int64_t operator[](std::int64_t i) const { return indices[i] * stride; }
};

template <class Cell, class Index>
struct FactorRows {
  const Cell* cells;
  Offsets<Index> offsets;

  const Cell* operator[](std::int64_t i) const { return cells + offsets[i]; }
};

/// The work of a `RowKernel` on one strip of columns.
template <class Strip, class Factors, class Wide, class Index>
struct StripLoop {
  Strip strip;
  Factors factors;
  const Wide* scales;
  Offsets<Index> rows;
  Wide* result;

  template <bool Prefetches>
  void add_each(Range entries) const {
    for (std::int64_t i = entries.begin; i < entries.end; ++i) {
      if constexpr (Prefetches) {
        prefetch_factors(i + entries_ahead);
        strip.prefetch_lines(result + rows[i + entries_ahead]);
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
      for (const Index same = rows.indices[i]; i < entries.end && rows.indices[i] == same; ++i) {
        if (i < prefetch_end) prefetch_factors(i + entries_ahead);
        sums += term(i);
      }
      strip.store(sums, result + row);
    }
  }

  Strip::Cells term(std::int64_t i) const {
    auto product = Strip::repeat(scales[i]);
    for (const auto& factor : factors) Strip::multiply(product, strip.load(factor[i]));
    return product;
  }

  [[gnu::always_inline]] void prefetch_factors(std::int64_t i) const {
    for (const auto& factor : factors) strip.prefetch_lines(factor[i]);
  }
};

/// Adds the scaled, element-wise products of the factors' rows to the rows of a result.
template <class Wide, class Cell, class Index>
struct RowKernel {
  std::span<const FactorRows<Cell, Index>> factors;
  const Wide* scales;
  std::int64_t length;
  bool is_far;  ///< Whether the rows are too many to stay in cache.

  void add_all(Range entries, Offsets<Index> rows, Wide* result) const {
    if constexpr (sizeof(Index) == 4) {
      if (factors.size() == 2)
        return add_with(std::array{factors[0], factors[1]}, entries, rows, result);
    }
    add_with(std::vector(factors.begin(), factors.end()), entries, rows, result);
  }

  template <class Factors>
  void add_with(const Factors& each, Range entries, Offsets<Index> rows, Wide* result) const {
    // Sample how often the row changes. If it changes often, a branch on that would be
    // mispredicted.
    const std::int64_t sampled = std::min<std::int64_t>(entries.size(), 256);
    const Index* first = rows.indices + entries.begin;
    const bool has_runs = 8 * std::inner_product(first + 1, first + sampled, first, 0, std::plus{},
                                                 std::not_equal_to{}) <
                          sampled;
    for_strips<Wide, 4, 2, 1>(length, [=, &each, *this](auto strip, std::int64_t column) {
      const Range early{entries.begin, is_far ? std::max(entries.end - entries_ahead, entries.begin)
                                              : entries.begin};
      StripLoop<decltype(strip), Factors, Wide, Index> loop{strip, each, scales, rows,
                                                            result + column};
      for (auto& factor : loop.factors) factor.cells += column;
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
      for (const FactorRows<Cell, Index>& factor : factors) term = times<Wide>(term, factor[i][j]);
      sum += term;
    }
    return sum;
  }
};

/// The only coordinate column with a nonzero stride in the array, if there is exactly one.
std::optional<int> only_column(const ProductStrides& strides) {
  const Shape& steps = strides.by_column;
  if (std::ranges::count(steps, 0) + 1 != std::ssize(steps)) return std::nullopt;
  return static_cast<int>(std::ranges::find_if(steps, std::identity{}) - steps.begin());
}

/// One thread's work on a product, a tile at a time.
template <class Wide, class Cell, class Index>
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
    is_far_ = bytes > tuning.cached_bytes;
  }

  /// Returns where each entry's row starts in the result.
  Offsets<Index> read(Range range) {
    tile_.read(range);
    factor_offsets_.clear();
    for (std::int64_t f = 0; const Factor& factor : product_.factors) {
      factor_offsets_.push_back(offsets_in(factor.strides, range.size(), ++f));
    }
    values_ = static_cast<const Wide*>(tile_.values_as(dtype_of<Wide>, range, numbers_.column(0)));
    return offsets_in(product_.strides, range.size(), 0);
  }

  /// Adds some of the tile's entries. The last free index is left to the inner loops.
  void add(Range entries, Offsets<Index> rows, Wide* result) {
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
      add_at(free, entries, rows, result + offset_of(free, product_.strides));
    } while (advance());
  }

 private:
  static std::int64_t offset_of(const Shape& free, const ProductStrides& strides) {
    return std::inner_product(free.begin(), free.end(), strides.by_free.begin(), std::int64_t{0});
  }

  static bool has_last_index(const ProductStrides& strides) {
    return !strides.by_free.empty() && strides.by_free.back() != 0;
  }

  Offsets<Index> offsets_in(const ProductStrides& strides, std::int64_t count,
                            std::int64_t room) const {
    if constexpr (sizeof(Index) == 4) {
      const int column = *only_column(strides);
      return {tile_[column].template as<Index>(), strides.by_column[column]};
    } else {
      flatten(tile_.columns(), strides.by_column, offsets_.column<Index>(room), count);
      return {offsets_.column<Index>(room), 1};
    }
  }

  void add_at(const Shape& free, Range entries, Offsets<Index> rows, Wide* result) {
    const Wide* scales = values_;
    Wide* scaled = numbers_.column<Wide>(1);
    with_rows_.clear();
    for (std::int64_t f = 0; const Factor& factor : product_.factors) {
      const auto* cells = static_cast<const Cell*>(factor.cells.data());
      const FactorRows<Cell, Index> own{cells + offset_of(free, factor.strides),
                                        factor_offsets_[f++]};
      if (has_last_index(factor.strides)) {
        with_rows_.push_back(own);
        continue;
      }
      for (std::int64_t i = entries.begin; i < entries.end; ++i) {
        scaled[i] = times<Wide>(scales[i], *own[i]);
      }
      scales = scaled;
    }
    if (!with_rows_.empty()) {
      const RowKernel<Wide, Cell, Index> kernel{with_rows_, scales, product_.free_extents.back(),
                                                is_far_};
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
  std::vector<Offsets<Index>> factor_offsets_;
  std::vector<FactorRows<Cell, Index>> with_rows_;
};

/// Calls `visit.operator()<Wide, Cell, Index>()`.
template <class Visit>
void visit_product(const Entries& entries, const DenseProduct& product, Visit visit) {
  const auto takes_a_column = [&](const ProductStrides& strides) {
    const std::optional<int> column = only_column(strides);
    return column && entries.width(*column) == 4;
  };
  const auto visit_real = [&]<class Cell>() {
    takes_a_column(product.strides) &&
            std::ranges::all_of(product.factors, takes_a_column, &Factor::strides)
        ? visit.template operator()<double, Cell, std::uint32_t>()
        : visit.template operator()<double, Cell, std::int64_t>();
  };
  if (!product.factors.empty() && product.factors[0].cells.dtype() == Dtype::float32) {
    return visit_real.template operator()<float>();
  }
  if (product.dtype == Dtype::float64) return visit_real.template operator()<double>();
  visit_wide(product.dtype,
             [&]<class Wide>() { visit.template operator()<Wide, Wide, std::int64_t>(); });
}

/// Zeroed sums whose pages are already touched. Adding to an untouched page would fault twice: once
/// to read, and once to write.
Buffer zeroed_sums(Dtype dtype, std::int64_t size) {
  Buffer sums = Buffer::zeroed(dtype, size);
  sums.touch_pages();
  return sums;
}

}  // namespace

Array multiply_rows(const Entries& entries, const DenseProduct& product) {
  // A row is written by the tile in which it starts. Later tiles put their part of that row in
  // `carried`, which is added at the end.
  const std::int64_t width = product.row_width;
  const Buffer result = zeroed_sums(product.dtype, product.rows * width);
  std::vector<std::int64_t> carried_rows(ceil_div(entries.size(), tuning.tile));
  const Buffer carried = Buffer::zeroed(product.dtype, std::ssize(carried_rows) * width);
  visit_product(entries, product, [&]<class Wide, class Cell, class Index>() {
    for_each_tiled_part(entries.size(), [&](Range part) {
      TileMultiplier<Wide, Cell, Index> multiplier(entries, product);
      std::int64_t open_row =
          part.begin > 0 ? multiplier.read({part.begin - 1, part.begin})[0] : -1;
      for_each_tile(part, [&](Range range) {
        const std::int64_t tile = range.begin / tuning.tile;
        const auto rows = multiplier.read(range);
        const auto all = std::views::iota(std::int64_t{0}, range.size());
        const std::int64_t continuing =
            std::ranges::partition_point(all, [&](std::int64_t i) { return rows[i] <= open_row; }) -
            all.begin();
        carried_rows[tile] = rows[0];
        open_row = rows[range.size() - 1];
        multiplier.add({0, continuing}, {rows.indices, 0}, carried.data<Wide>() + (tile * width));
        multiplier.add({continuing, range.size()}, rows, result.data<Wide>());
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
  visit_product(entries, product, [&]<class Wide, class Cell, class Index>() {
    sum_chunks(chunk_count, threads_for(entries.size()), {product.dtype, totals.at(0), cells},
               [&](int chunk, void* sums) {
                 TileMultiplier<Wide, Cell, Index> multiplier(entries, product);
                 for_each_tile(chunks[chunk], [&](Range range) {
                   multiplier.add({0, range.size()}, multiplier.read(range),
                                  static_cast<Wide*>(sums));
                 });
               });
  });
  return totals.array();
}

}  // namespace fibril::cpu
