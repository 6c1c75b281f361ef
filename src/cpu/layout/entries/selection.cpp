#include "cpu/layout/entries/selection.h"

#include <bit>
#include <cstring>
#include <numeric>

#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"
#include "plan/arithmetic.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace fibril::cpu {
namespace {

constexpr std::int64_t block_words = 64;
constexpr std::int64_t block_slots = block_words * 64;

/// Restricts one axis to a window. A blocked axis has the coordinate outer * block + inner.
struct Bound {
  int outer;
  int inner;
  std::uint64_t block;
  Window window;
};

std::vector<Bound> bounds_of(const Layout& layout, const Filter& filter) {
  std::vector<Bound> bounds;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t extent = layout.shape()[axis];
    const Window window = filter.windows.empty() ? Window{.count = extent} : filter.windows[axis];
    const bool ragged =
        filter.windows.empty() ? layout.pads_outside(axis) : layout.ends_inside_block(axis);
    if (window.count == extent && !ragged) continue;
    if (const int whole = layout.level_of(axis, AxisPart::whole); whole >= 0) {
      bounds.push_back({whole, whole, 0, window});
    } else {
      const int inner = layout.level_of(axis, AxisPart::mod);
      const std::uint64_t block = layout.levels()[inner].block;
      bounds.push_back({layout.level_of(axis, AxisPart::floordiv), inner, block, window});
    }
  }
  return bounds;
}

/// Clears the flags of the entries outside the window. `coordinate(i)` is unsigned, so the offset
/// of a coordinate before the window wraps around to a large number.
template <class Coordinate>
void unflag_outside(Window window, Coordinate coordinate, std::uint8_t* flags, std::int64_t count) {
  using Word = decltype(coordinate(0));
  const auto first = static_cast<Word>(window.first);
  vectorized([=, length = static_cast<Word>(window.hull().size())] {
    for (std::int64_t i = 0; i < count; ++i) {
      flags[i] &= static_cast<std::uint8_t>(coordinate(i) - first < length);
    }
  });
  if (window.step == 1 || window.count <= 1) return;
  vectorized([=, step = static_cast<Word>(window.step), by_step = Divisor<Word>(window.step)] {
    for (std::int64_t i = 0; i < count; ++i) {
      const Word offset = coordinate(i) - first;
      flags[i] &= static_cast<std::uint8_t>(by_step.quotient(offset) * step == offset);
    }
  });
}

void unflag_outside(const Tile& tile, const Bound& bound, std::uint8_t* flags, std::int64_t count) {
  visit_column(tile[bound.outer].width, [&]<class Outer>() {
    const auto* outer = tile[bound.outer].as<Outer>();
    if (bound.block == 0) {
      return unflag_outside(bound.window, [=](std::int64_t i) { return outer[i]; }, flags, count);
    }
    visit_column(tile[bound.inner].width, [&]<class Inner>() {
      const auto joined = [=, inner = tile[bound.inner].as<Inner>(), block = bound.block](
                              std::int64_t i) { return (outer[i] * block) + inner[i]; };
      unflag_outside(bound.window, joined, flags, count);
    });
  });
}

void unflag_outside(const Tile& tile, Band band, std::uint8_t* flags, std::int64_t count) {
  const Column rows = tile[band.row_level];
  const Column columns = tile[band.column_level];
  for (std::int64_t i = 0; i < count; ++i) {
    const auto offset = static_cast<std::int64_t>(columns[i] - rows[i]);
    flags[i] &= static_cast<std::uint8_t>(offset >= band.least && offset <= band.most);
  }
}

/// 64 flags as the bits of a word.
std::uint64_t pack_flags(const std::uint8_t* flags) {
  std::uint64_t word = 0;
#ifdef __SSE2__
  for (int bit = 0; bit < 64; bit += 16) {
    const __m128i sixteen = _mm_loadu_si128(reinterpret_cast<const __m128i*>(flags + bit));
    word |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_slli_epi64(sixteen, 7))) << bit;
  }
#else
  for (int bit = 0; bit < 64; ++bit) word |= std::uint64_t{flags[bit]} << bit;
#endif
  return word;
}

}  // namespace

Selection::Selection(Range slots)
    : first_(slots.begin),
      words_(Dtype::uint64, ceil_div(slots.size(), 64)),
      selected_before_(ceil_div(slots.size(), block_slots) + 1) {}

std::optional<Selection> Selection::of(const Entries& slots, std::int64_t first,
                                       const Layout& layout, const Filter& filter) {
  const std::vector<Bound> bounds = bounds_of(layout, filter);
  if (bounds.empty() && !filter.fill && !filter.band) return std::nullopt;

  Selection selection({first, first + slots.size()});
  const Parts parts(ceil_div(slots.size(), block_slots), threads_for(slots.size()));
  parts.run([&](int /*part*/, Range blocks) {
    Tile tile(slots);
    for (const Bound& bound : bounds) {
      tile.want(bound.outer);
      tile.want(bound.inner);
    }
    if (filter.band) {
      tile.want(filter.band->row_level);
      tile.want(filter.band->column_level);
    }
    std::array<std::uint8_t, block_slots> flags{};
    for (std::int64_t b = blocks.begin; b < blocks.end; ++b) {
      const Range block{b * block_slots, std::min(slots.size(), (b + 1) * block_slots)};
      std::fill_n(flags.begin(), block.size(), 1);
      for_each_tile(block, [&](Range range) {
        std::uint8_t* keep = &flags[range.begin - block.begin];
        tile.read(range);
        for (const Bound& bound : bounds) unflag_outside(tile, bound, keep, range.size());
        if (filter.band) unflag_outside(tile, *filter.band, keep, range.size());
        if (filter.fill) unflag_fills(tile.values(range), *filter.fill, keep, range.size());
      });
      selection.record(block, flags.data());
    }
  });
  auto& counts = selection.selected_before_;
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  if (selection.size() == slots.size()) return std::nullopt;
  return selection;
}

void Selection::record(Range block, std::uint8_t* flags) {
  const std::int64_t word_count = ceil_div(block.size(), 64);
  std::fill(flags + block.size(), flags + (word_count * 64), 0);
  selected_before_[(block.begin / block_slots) + 1] =
      vectorized([=, words = words_.data<std::uint64_t>() + (block.begin / 64)] {
        std::int64_t selected = 0;
        for (std::int64_t w = 0; w < word_count; ++w) {
          words[w] = pack_flags(flags + (w * 64));
          selected += std::popcount(words[w]);
        }
        return selected;
      });
}

void Selection::list_slots(Range range, std::int64_t* slots) const {
  const auto block = std::ranges::upper_bound(selected_before_, range.begin) - 1;
  vectorized([=, words = words_.data<const std::uint64_t>(), count = range.size(), first = first_,
              first_word = (block - selected_before_.begin()) * block_words] {
    std::int64_t w = first_word;
    std::int64_t skip = range.begin - *block;
    while (skip >= std::popcount(words[w])) skip -= std::popcount(words[w++]);
    std::uint64_t word = words[w];
    for (; skip > 0; --skip) word &= word - 1;

    // Always writing `overrun` slots, even if the word has fewer, avoids an unpredictable branch.
    for (std::int64_t listed = 0;;) {
      const int found = std::min(std::popcount(word), overrun);
      for (int k = 0; k < overrun; ++k) {
        slots[listed + k] = first + (w * 64) + std::countr_zero(word);
        word &= word - 1;
      }
      listed += found;
      if (listed >= count) return;
      if (word == 0) word = words[++w];
    }
  });
}

}  // namespace fibril::cpu
