#include <cmath>

#include "backend/cpu/simd/values.h"
#include "backend/fibers/executor.h"
#include "backend/fibers/number_types.h"
#include "backend/fibers/products.h"
#include "functions/sums.h"

namespace fibril::fibers {
namespace {

/// sum + scale * cell. The product of two widened floats is exact, so fusing changes no bit.
template <bool CanFuse, class Wide, class Value>
Wide plus_product(Wide sum, Wide scale, Value cell) {
  if constexpr (CanFuse && std::same_as<Value, float>) return std::fma(scale, Wide{cell}, sum);
  return sum + times<Wide>(scale, cell);
}

/// Calls `work(block, first)` for blocks of columns that cover `width`. A block's size is known at
/// compile time, so that its sums stay in registers.
template <class Wide, class Work>
void for_column_blocks(std::int64_t width, Work work) {
  std::int64_t first = 0;
  const auto take = [&](auto block) {
    for (; first + block <= width; first += block) work(block, first);
  };
  if constexpr (std::floating_point<Wide>) {
    take(std::integral_constant<int, 32>{});
    take(std::integral_constant<int, 8>{});
    take(std::integral_constant<int, 4>{});
  }
  take(std::integral_constant<int, 2>{});
  take(std::integral_constant<int, 1>{});
}

/// Unrolled, so that arrays indexed by the lane become registers.
template <int Count, class Work>
void for_lanes(Work work) {
  [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    (work(Lane), ...);
  }(std::make_integer_sequence<int, Count>{});
}

template <class Value, class Wide>
struct RowProduct {
  Pattern pattern;
  const Value* values;
  const Value* rows;
  std::int64_t width;

  // Rows lie anywhere, so each is asked for this many entries early.
  static constexpr std::int64_t ahead = 16;

  Wide dot(std::int64_t fiber) const {
    return sum_of<Wide>(pattern.starts[fiber], pattern.starts[fiber + 1], [&](std::int64_t i) {
      return times<Wide>(values[i], rows[pattern.inner[i]]);
    });
  }

  template <bool CanFuse>
  void gather(std::int64_t fiber, Value* result) const {
    const std::int64_t end = pattern.starts[fiber + 1];
    for_column_blocks<Wide>(width, [&](auto block, std::int64_t first) {
      std::array<Wide, block> sums{};
      for (std::int64_t i = pattern.starts[fiber]; i < end; ++i) {
        prefetch<block>(rows + row_ahead(i) + first);
        const Value* row = rows + (pattern.inner[i] * width) + first;
        const Wide scale = values[i];
        for_lanes<block>([&](int k) { sums[k] = plus_product<CanFuse>(sums[k], scale, row[k]); });
      }
      Value* to = result + (fiber * width) + first;
      for_lanes<block>([&](int k) { to[k] = static_cast<Value>(sums[k]); });
    });
  }

  /// Some of a fiber's entries, for rows of one cell.
  void scatter_cell(std::int64_t fiber, Range entries, Wide* sums) const {
    const Wide cell = rows[fiber];
    for (std::int64_t i = entries.begin; i < entries.end; ++i) {
      sums[pattern.inner[i]] += times<Wide>(values[i], cell);
    }
  }

  template <bool CanFuse>
  void scatter(std::int64_t fiber, Range entries, Wide* sums) const {
    for_column_blocks<Wide>(width, [&](auto block, std::int64_t first) {
      std::array<Value, block> row;
      for_lanes<block>([&](int k) { row[k] = rows[(fiber * width) + first + k]; });
      for (std::int64_t i = entries.begin; i < entries.end; ++i) {
        prefetch<block>(sums + row_ahead(i) + first);
        Wide* to = sums + (pattern.inner[i] * width) + first;
        const Wide scale = values[i];
        std::array<Wide, block> added;
        for_lanes<block>([&](int k) { added[k] = plus_product<CanFuse>(to[k], scale, row[k]); });
        for_lanes<block>([&](int k) { to[k] = added[k]; });
      }
    });
  }

  std::int64_t row_ahead(std::int64_t i) const {
    return pattern.inner[std::min(i + ahead, pattern.entries - 1)] * width;
  }

  template <int Count, class T>
  static void prefetch(const T* first) {
    for (std::size_t k = 0; k < Count; k += 64 / sizeof(T)) __builtin_prefetch(first + k);
  }
};

template <class Value, class Wide>
RowProduct<Value, Wide> product_of(const Fibers& source, const Array& rows, std::int64_t width) {
  return {source.pattern(), elements<Value>(source.values), elements<Value>(rows), width};
}

std::int64_t weight_of(std::int64_t width) { return 1 + (width / 4); }

Array gather_whole_fibers(const Fibers& source, const Array& rows, std::int64_t width) {
  const Buffer result(rows.dtype(), source.count() * width);
  visit_product_types(rows.dtype(), [&]<class Value, class Wide>() {
    const auto product = product_of<Value, Wide>(source, rows, width);
    Value* to = result.data<Value>();
    Shares(product.pattern.starts, source.count(), weight_of(width)).run([=](int, Range some) {
      if (width == 1) {  // Gathers into vector registers are slower than plain loads.
        const auto own = product;
        for (auto f = some.begin; f < some.end; ++f) to[f] = static_cast<Value>(own.dot(f));
        return;
      }
      cpu::vectorized([=](auto can_fuse) {
        for (auto f = some.begin; f < some.end; ++f) product.template gather<can_fuse>(f, to);
      });
    });
  });
  return result.array();
}

template <class Wide>
void add_to(Wide* sums, const Wide* more, std::int64_t count) {
  std::transform(sums, sums + count, more, sums, std::plus{});
}

/// Adds the entries of some fibers whose coordinates lie in `window`.
template <class Value, class Wide>
void scatter_share(RowProduct<Value, Wide> product, Range fibers, std::optional<Range> window,
                   Wide* sums) {
  cpu::vectorized([=](auto can_fuse) {
    const Pattern pattern = product.pattern;
    for (std::int64_t f = fibers.begin; f < fibers.end; ++f) {
      Range entries{pattern.starts[f], pattern.starts[f + 1]};
      if (window) {
        entries = {pattern.first_at_least(f, static_cast<Index>(window->begin)),
                   pattern.first_at_least(f, static_cast<Index>(window->end))};
      }
      if (product.width == 1) {
        product.scatter_cell(f, entries, sums);
      } else if (entries.size() > 0) {
        product.template scatter<can_fuse>(f, entries, sums);
      }
    }
  });
}

}  // namespace

Array gather_rows(const Fibers& source, const Array& rows, std::int64_t width) {
  const std::optional<Chunks> chunks = cut_long_fibers(source.starts);
  if (!chunks) return gather_whole_fibers(source, rows, width);
  const Dtype wide = wide_dtype(rows.dtype());
  const Array parts =
      gather_whole_fibers({chunks->starts, source.inner, cpu::as_dtype(source.values, wide)},
                          cpu::as_dtype(rows, wide), width);
  const Buffer sums = Buffer::zeroed(wide, source.count() * width);
  visit_wide(wide, [&]<class Wide>() {
    for_each_part(source.count(), [&, first = chunks->first_of_fiber.data()](Range some) {
      for (std::int64_t fiber = some.begin; fiber < some.end; ++fiber) {
        for (std::int64_t chunk = first[fiber]; chunk < first[fiber + 1]; ++chunk) {
          add_to(sums.data<Wide>() + (fiber * width), elements<Wide>(parts) + (chunk * width),
                 width);
        }
      }
    });
  });
  return cpu::as_dtype(sums.array(), rows.dtype());
}

Array scatter_rows(const Fibers& source, const Array& rows, std::int64_t width) {
  const std::int64_t cells = source.extent * width;
  const std::int64_t work = source.entries() * weight_of(width);
  // Where they are cheap, chunks of the fibers each get sums of their own. Otherwise each thread
  // goes through all fibers for its own rows of the result. Neither depends on the threads.
  const int chunks = scatter_chunks(source.entries(), cells);
  std::vector<Buffer> sums(chunks);
  sums[0] = Buffer(wide_dtype(rows.dtype()), cells);
  visit_product_types(rows.dtype(), [&]<class Value, class Wide>() {
    const auto product = product_of<Value, Wide>(source, rows, width);
    if (chunks == 1) {
      const auto most = std::max<std::int64_t>(work / (8 * source.count() + 1), 1);
      const Parts windows(source.extent,
                          static_cast<int>(std::min<std::int64_t>(threads_for(work), most)));
      return windows.run([&](int, Range window) {
        std::fill_n(sums[0].data<Wide>() + (window.begin * width), window.size() * width, Wide{});
        scatter_share(product, {0, source.count()},
                      windows.size() > 1 ? std::optional(window) : std::nullopt,
                      sums[0].data<Wide>());
      });
    }
    Shares::exactly(chunks, product.pattern.starts, source.count(), weight_of(width))
        .run([&](int chunk, Range fibers) {
          if (chunk > 0) sums[chunk] = Buffer(dtype_of<Wide>, cells);
          std::fill_n(sums[chunk].data<Wide>(), cells, Wide{});
          scatter_share(product, fibers, std::nullopt, sums[chunk].data<Wide>());
        });
    Parts(cells, threads_for(cells * chunks)).run([&](int, Range part) {
      for (const Buffer& later : std::span(sums).subspan(1)) {
        add_to(sums[0].data<Wide>() + part.begin, later.data<Wide>() + part.begin, part.size());
      }
    });
  });
  return cpu::as_dtype(sums[0].array(), rows.dtype());
}

}  // namespace fibril::fibers
