#include "cpu/kernels/sampled_dense.h"

#include "core/shape.h"
#include "cpu/kernels/number_types.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/simd/dots.h"
#include "cpu/simd/values.h"

namespace fibril::cpu {
namespace {

/// Where each cell of some axes lies, row-major.
Shape cell_offsets(const Shape& extents, const Shape& strides) {
  Shape offsets{0};
  offsets.reserve(merged_extent(extents));
  for (auto axis = std::ssize(extents) - 1; axis >= 0; --axis) {
    const auto inner = std::ssize(offsets);
    for (std::int64_t k = 0; k < (extents[axis] - 1) * inner; ++k) {
      offsets.push_back(offsets[k] + strides[axis]);
    }
  }
  return offsets;
}

/// A factor as one row of summed cells for each entry of the mask.
struct SampledRows {
  SampledRows(const SampledOperand& factor, const Tensor& mask, std::int64_t length)
      : cells(factor.tensor.storage().values()), strides(mask.ndim()) {
    const Layout& layout = layout_of(factor.tensor);
    const Shape own = items_at(strides_of(layout.level_sizes()),
                               inverse(layout.in_level_order(all_axes(layout.rank()))));
    const Shape extents = items_at(layout.shape(), factor.summed);
    const Shape key_extents = items_at(layout.shape(), factor.keys);
    Shape key_strides = items_at(own, factor.keys);
    if (factor.summed.empty()) {
      steps.resize(length > 1 ? length : 0);
    } else if (items_at(own, factor.summed) != strides_of(extents)) {
      steps = cell_offsets(extents, items_at(own, factor.summed));
      if (mask.nnz() * length > cells.size() / 2) {
        pack(cell_offsets(key_extents, key_strides));
        key_strides = strides_of(joined(key_extents, {length}));
      }
    }
    for (std::size_t k = 0; k < factor.keys.size(); ++k) {
      strides[factor.mask_axes[k]] = key_strides[k];
    }
  }

  Array cells;
  Shape strides;  ///< The stride between rows, for each axis of the mask.
  Shape steps;    ///< The offset of each cell in a row. Empty if the cells are contiguous.

 private:
  /// Copies the rows so that each is contiguous. Several rows are copied together, to make full use
  /// of each cache line that is read.
  void pack(const Shape& rows) {
    constexpr std::int64_t together = 16;
    const Buffer packed(cells.dtype(), cells.size());
    const auto length = std::ssize(steps);
    visit_width(packed.width(), [&](auto size) {
      using Cell = std::array<std::byte, size>;
      Parts(std::ssize(rows), threads_for(cells.size()))
          .run([length, from = elements<Cell>(cells), to = packed.data<Cell>(), step = steps.data(),
                row = rows.data()](int, Range some) {
            for (std::int64_t first = some.begin; first < some.end; first += together) {
              const std::int64_t last = std::min(first + together, some.end);
              for (std::int64_t k = 0; k < length; ++k) {
                const Cell* column = from + step[k];
                for (auto r = first; r < last; ++r) to[(r * length) + k] = column[row[r]];
              }
            }
          });
    });
    cells = packed.array();
    steps.clear();
  }
};

/// Dense rows lie anywhere in memory, so each is prefetched this many entries ahead.
constexpr int rows_ahead = 12;

/// Where one factor's rows lie for a tile of entries, and for a few more after its end.
template <class Value>
struct TileRows {
  const Value* cells;
  const std::int64_t* offsets;
  std::int64_t foreseen;  ///< How many cells of a row to prefetch.

  FewRows<Value> from(std::int64_t first) const {
    FewRows<Value> rows;
    unrolled<dots_together>([&](int e) { rows[e] = cells + offsets[first + e]; });
    if (foreseen > 0) prefetch(offsets + first + rows_ahead);
    return rows;
  }

 private:
  void prefetch(const std::int64_t* later) const {
    for (int e = 0; e < dots_together; ++e) {
      if (later[e] == later[e - 1]) continue;
      const Value* row = cells + later[e];
      for (std::int64_t k = 0; k < foreseen; k += 64 / sizeof(Value)) __builtin_prefetch(row + k);
      __builtin_prefetch(row + foreseen - 1);
    }
  }
};

/// One thread's work on tiles of the mask's entries.
template <class Value, class Sum>
class RowSampler {
 public:
  RowSampler(std::span<const SampledRows> factors, std::int64_t length, std::int64_t entries)
      : factors_(factors),
        length_(length),
        is_plain_pair_(factors.size() == 2 && factors[0].steps.empty() && factors[1].steps.empty()),
        sums_(std::min(entries, tuning.tile) + rows_ahead + dots_together),
        offsets_(factors.size() * sums_.size()),
        rows_(factors.size()),
        products_(is_plain_pair_ ? 0 : dots_together * std::min(length, tuning.chunk)),
        gathered_(products_.size()) {}

  /// The sums for a tile's entries, which are valid until the next call.
  ArrayView sample(const Tile& tile, std::int64_t count) {
    for (std::size_t f = 0; f < factors_.size(); ++f) {
      std::int64_t* offsets = &offsets_[f * sums_.size()];
      flatten(tile.columns(), factors_[f].strides, offsets, count);
      std::fill_n(offsets + count, rows_ahead + dots_together, offsets[count - 1]);
      const bool foresees = factors_[f].steps.empty() && are_scattered(offsets, count);
      rows_[f] = {elements<Value>(factors_[f].cells), offsets,
                  foresees ? std::min<std::int64_t>(length_, 1024 / sizeof(Value)) : 0};
    }
    std::ranges::fill(sums_, Sum{});
    for (std::int64_t first = 0; first < length_; first += tuning.chunk) {
      Interruption::poll();
      const Range terms{first, std::min(first + tuning.chunk, length_)};
      is_plain_pair_ ? add_pair(terms, count) : add_several(terms, count);
    }
    return {dtype_of<Sum>, sums_.data(), count};
  }

 private:
  static constexpr std::int64_t telling_entries = 32;

  static int repeats(const std::int64_t* offsets, std::int64_t count) {
    int found = 0;
    for (std::int64_t i = 1; i < std::min(count, telling_entries); ++i) {
      found += offsets[i] == offsets[i - 1] ? 1 : 0;
    }
    return found;
  }

  /// Whether the rows lie far enough apart to be worth prefetching.
  static bool are_scattered(const std::int64_t* offsets, std::int64_t count) {
    constexpr std::int64_t cached_cells = (1 << 21) / sizeof(Value);
    const auto [least, most] =
        std::minmax_element(offsets, offsets + std::min(count, telling_entries));
    return *most - *least > cached_cells;
  }

  void add_pair(Range terms, std::int64_t count) {
    TileRows<Value> left = rows_[0];
    TileRows<Value> right = rows_[1];
    // `add_dots` loads a repeated left row only once, so the factor that repeats more goes left.
    if (repeats(right.offsets, count) > repeats(left.offsets, count)) std::swap(left, right);
    left.cells += terms.begin;
    right.cells += terms.begin;
    const auto loop = [=, sums = sums_.data()]<int Bytes>() {
      for (std::int64_t first = 0; first < count; first += dots_together) {
        add_dots<Bytes>(left.from(first), right.from(first), terms.size(), sums + first);
      }
    };
#ifdef __x86_64__
    if constexpr (std::floating_point<Sum>) {
      if (has_avx512()) return with_avx512([loop] { loop.template operator()<64>(); });
    }
#endif
    vectorized([loop](auto can_fuse) { loop.template operator()<(can_fuse ? 32 : 16)>(); });
  }

  void add_several(Range terms, std::int64_t count) {
    vectorized([=, this](auto can_fuse) {
      for (std::int64_t first = 0; first < count; first += dots_together) {
        const FewRows<Sum> products = multiply_all_but_last(first, terms);
        add_dots<(can_fuse ? 32 : 16)>(products, rows_of(rows_.size() - 1, first, terms),
                                       terms.size(), &sums_[first]);
      }
    });
  }

  FewRows<Value> rows_of(std::size_t factor, std::int64_t first, Range terms) {
    FewRows<Value> rows = rows_[factor].from(first);
    const Shape& steps = factors_[factor].steps;
    for (int e = 0; e < dots_together; ++e) {
      if (steps.empty()) {
        rows[e] += terms.begin;
        continue;
      }
      Value* to = gathered_.data() + (e * terms.size());
      for (std::int64_t k = 0; k < terms.size(); ++k) to[k] = rows[e][steps[terms.begin + k]];
      rows[e] = to;
    }
    return rows;
  }

  FewRows<Sum> multiply_all_but_last(std::int64_t first, Range terms) {
    const std::int64_t length = terms.size();
    FewRows<Sum> products{};
    for (std::size_t f = 0; f + 1 < rows_.size(); ++f) {
      const FewRows<Value> rows = rows_of(f, first, terms);
      for (int e = 0; e < dots_together; ++e) {
        Sum* __restrict to = products_.data() + (e * length);
        const Value* __restrict row = rows[e];
        for (std::int64_t k = 0; k < length; ++k) {
          to[k] = f == 0 ? Sum{row[k]} : times<Sum>(to[k], row[k]);
        }
        products[e] = to;
      }
    }
    return products;
  }

  std::span<const SampledRows> factors_;
  std::int64_t length_;
  bool is_plain_pair_;
  std::vector<Sum> sums_;
  std::vector<std::int64_t> offsets_;
  std::vector<TileRows<Value>> rows_;
  std::vector<Sum> products_;
  std::vector<Value> gathered_;
};

}  // namespace

Array sample_dense(const Tensor& mask, std::span<const SampledOperand> factors, Dtype sum,
                   Dtype result) {
  std::int64_t length = 1;
  for (const SampledOperand& factor : factors) {
    length = std::max(length, merged_extent(items_at(factor.tensor.shape(), factor.summed)));
  }
  std::vector<SampledRows> rows;
  for (const SampledOperand& factor : factors) rows.emplace_back(factor, mask, length);
  const AxisEntries entries(mask);
  const Dtype dtype = factors[0].tensor.dtype();
  const Buffer sums(result, entries.size());
  const int threads = threads_for(entries.size() * (1 + (length / 8)));
  fibers::NumberTypes{dtype, sum}.visit([&]<class Value, class Sum>() {
    Parts(entries.size(), threads).run([&](int, Range part) {
      RowSampler<Value, Sum> sampler(rows, length, entries.size());
      Tile tile(entries);
      tile.want_first(entries.column_count());
      for_each_tile(part, [&](Range range) {
        tile.read(range);
        cast_elements(sampler.sample(tile, range.size()), {0, range.size()}, result,
                      sums.at(range.begin));
      });
    });
  });
  return sums.array();
}

}  // namespace fibril::cpu
