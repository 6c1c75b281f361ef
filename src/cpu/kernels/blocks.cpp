// Operations on blocks. The kernels for plain fibers choose the blocks, treating each block's
// number as its value, and the code here then moves the cells.
#include "cpu/kernels/blocks.h"

#include "cpu/kernels/executor.h"
#include "cpu/kernels/filter.h"
#include "cpu/kernels/gather.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

constexpr Index32 no_block = -1;

/// The pattern of `grid`, with each block's number as its value.
Fibers numbered(const Fibers& grid) {
  return {grid.starts, grid.inner, counting(grid.entries()), grid.extent};
}

/// Copies the blocks with these numbers. The number `no_block` stands for `absent`.
void copy_blocks(const void* blocks, std::int64_t bytes, const void* absent, const Index32* numbers,
                 std::int64_t count, void* to) {
  const auto copy = [=](auto size) {
    for (std::int64_t k = 0; k < count; ++k) {
      const Index32 number = numbers[k];
      const void* from =
          number == no_block ? absent : static_cast<const std::byte*>(blocks) + (number * size);
      std::memcpy(static_cast<std::byte*>(to) + (k * size), from, size);
    }
  };
  // Calling memcpy would cost more than copying a very small block inline.
  if (bytes == 16) return copy(std::integral_constant<std::int64_t, 16>{});
  if (bytes == 32) return copy(std::integral_constant<std::int64_t, 32>{});
  copy(bytes);
}

/// Replaces each block number in the values of `chosen` by that block of `source`.
Blocks with_cells(Fibers chosen, const Blocks& source) {
  const std::int64_t each = source.shape.cells();
  const Buffer cells(source.grid.values.dtype(), chosen.entries() * each);
  Parts(chosen.entries(), threads_for(cells.size())).run([&](int, Range part) {
    copy_blocks(source.grid.values.data(), each * cells.width(), nullptr,
                elements<Index32>(chosen.values) + part.begin, part.size(),
                cells.at(part.begin * each));
  });
  chosen.values = cells.array();
  return {std::move(chosen), source.shape};
}

/// Sets a flag for each of some blocks, to whether it has a cell other than the fill.
void flag_filled_blocks(const Blocks& source, const Scalar& fill, Range blocks,
                        std::uint8_t* flags) {
  const std::int64_t each = source.shape.cells();
  std::vector<std::uint8_t> differs((blocks.size() * each) + 8, 1);
  cpu::unflag_fills(address_of(source.grid.values, blocks.begin * each), fill, differs.data(),
                    blocks.size() * each);
  const std::int64_t whole_words = (each - 1) / 8;
  std::uint64_t last_word = 0;
  std::memset(&last_word, 1, each - (8 * whole_words));
  const auto word_at = [cells = differs.data()](std::int64_t cell) {
    std::uint64_t word = 0;
    std::memcpy(&word, cells + cell, 8);
    return word;
  };
  for (std::int64_t block = 0; block < blocks.size(); ++block) {
    std::uint64_t any = word_at((block * each) + (8 * whole_words)) & last_word;
    for (std::int64_t word = 0; word < whole_words; ++word)
      any |= word_at((block * each) + (8 * word));
    flags[block] = any != 0 ? 1 : 0;
  }
}

}  // namespace

BlockShape block_shape_of(const Layout& layout) {
  const std::vector<Level>& levels = layout.levels();
  return {levels[0].block, levels[1].block, levels[2].axis == levels[0].axis};
}

bool has_blocks(const Tensor& tensor) { return has_block_fibers(layout_of(tensor), tensor.nnz()); }

Blocks blocks_of(const Tensor& tensor) {
  trace("blocks");
  const Layout& layout = layout_of(tensor);
  const auto& [positions, coordinates] = levels_of(tensor)[1];
  return {narrowed({positions, coordinates, tensor.storage().values(), layout.level_sizes()[1]}),
          block_shape_of(layout)};
}

Tensor tensor_of(const Blocks& blocks, Layout target, const Scalar& fill) {
  const Fibers& grid = blocks.grid;
  return TensorState::make(std::move(target),
                           {{{}, {grid.starts, grid.inner}, {}, {}}, grid.values}, fill,
                           grid.values.size());
}

Blocks prune(const Blocks& source, const Scalar& fill) {
  const Buffer flags(Dtype::uint8, source.grid.entries());
  const std::int64_t step = ceil_div(4 * tuning.tile, source.shape.cells());
  Parts(flags.size(), threads_for(source.grid.values.size())).run([&](int, Range part) {
    for (std::int64_t first = part.begin; first < part.end; first += step) {
      flag_filled_blocks(source, fill, {first, std::min(first + step, part.end)},
                         flags.data<std::uint8_t>() + first);
    }
  });
  if (cpu::count_flags(flags.data<std::uint8_t>(), flags.size()) == flags.size()) return source;
  return with_cells(keep_flagged(numbered(source.grid), flags.data<std::uint8_t>()), source);
}

Blocks gather(const Blocks& source, Range chosen, Range window) {
  if (window.size() < source.grid.extent) {
    const Blocks run = gather(source, chosen, {0, source.grid.extent});
    return with_cells(gather(numbered(run.grid), {0, chosen.size()}, window), run);
  }
  if (chosen.size() == source.grid.count()) return source;
  const Index32* starts = source.grid.narrow_pattern().starts;
  const std::int64_t first = starts[chosen.begin];
  const std::int64_t count = starts[chosen.end] - first;
  const auto copy = [&](const Array& all, std::int64_t each) {
    return cpu::cast_array({all.dtype(), address_of(all, first * each), count * each}, all.dtype());
  };
  return {{starts_of_run(starts, chosen), copy(source.grid.inner, 1),
           copy(source.grid.values, source.shape.cells()), source.grid.extent},
          source.shape};
}

std::optional<Blocks> gather(const Blocks& source, const Array& chosen) {
  const NarrowPattern pattern = source.grid.narrow_pattern();
  const auto fibers = chosen.as<std::int64_t>();
  const Array starts = starts_from(chosen.size(), source.grid.extent, chosen.size(),
                                   [=](std::int64_t k) { return pattern.length(fibers[k]); });
  const std::int64_t count = Indices(starts)[chosen.size()];
  if (count > largest_index32 / source.shape.cells()) return std::nullopt;
  require_room(count, source.shape.cells() * itemsize(source.grid.values.dtype()), "the blocks");
  const Buffer inner(Dtype::int32, count);
  const Buffer numbers(Dtype::int32, inner.size());
  for (std::int64_t place = 0; const std::int64_t fiber : fibers) {
    for (Index32 block = pattern.starts[fiber]; block < pattern.starts[fiber + 1]; ++block) {
      inner.data<Index32>()[place] = pattern.inner[block];
      numbers.data<Index32>()[place++] = block;
    }
  }
  return with_cells({starts, inner.array(), numbers.array(), source.grid.extent}, source);
}

Blocks merge(const BlockSide& left, const BlockSide& right, BlockShape shape, Dtype dtype,
             MergeLoop loop) {
  const auto numbers_of = [](const BlockSide& side) {
    const Fibers own = numbered(side.grid);
    return MergeSide{{{own.starts}, {own.inner}, own.values}, no_block, side.keeps_own};
  };
  const auto [merged, from_right] =
      pair_up(numbers_of(left), numbers_of(right), std::array{left.grid.count(), left.grid.extent});
  const std::array numbers{merged.values, from_right};
  Fibers grid{merged.outline.starts, merged.inner[0], {}, left.grid.extent};
  const std::int64_t each = shape.cells();
  require_room(grid.entries(), each * itemsize(dtype), "the result");
  const Buffer cells(dtype, grid.entries() * each);
  const std::array sides{&left, &right};
  const std::array absent{cpu::filled_buffer(left.fill, each),
                          cpu::filled_buffer(right.fill, each)};
  Parts(grid.entries(), threads_for(cells.size())).run([&](int, Range part) {
    const std::int64_t step = std::min(ceil_div(tuning.tile / 2 + 1, each), part.size());
    const std::array lined_up{Buffer(left.fill.dtype(), step * each),
                              Buffer(right.fill.dtype(), step * each)};
    for (std::int64_t first = part.begin; first < part.end; first += step) {
      const std::int64_t count = std::min(step, part.end - first);
      for (const int side : {0, 1}) {
        copy_blocks(sides[side]->grid.values.data(), absent[side].nbytes(), absent[side].at(0),
                    elements<Index32>(numbers[side]) + first, count, lined_up[side].at(0));
      }
      loop(lined_up[0].at(0), lined_up[1].at(0), cells.at(first * each), count * each);
    }
  });
  grid.values = cells.array();
  return {std::move(grid), shape};
}

Fibers find_diagonal(const Blocks& source, std::int64_t outer, std::int64_t inner,
                     std::int64_t length) {
  const Buffer slots(Dtype::int32, length);
  const BlockShape shape = source.shape;
  Parts(length, threads_for(8 * length)).run([&](int, Range part) {
    cpu::vectorized([=, pattern = source.grid.narrow_pattern(), to = slots.data<Index32>()] {
      // The diagonal crosses one block after another, and each is searched for once.
      for (std::int64_t k = part.begin; k < part.end;) {
        const auto [fiber, row] =
            std::div(static_cast<Index32>(outer + k), static_cast<Index32>(shape.outer));
        const auto [wanted, column] =
            std::div(static_cast<Index32>(inner + k), static_cast<Index32>(shape.inner));
        const Index32 block = pattern.slot_of(fiber, wanted);
        std::int64_t slot = (block * shape.cells()) + (row * shape.outer_stride()) +
                            (column * shape.inner_stride());
        const std::int64_t end =
            k + std::min({shape.outer - row, shape.inner - column, part.end - k});
        for (; k < end; ++k, slot += shape.outer_stride() + shape.inner_stride()) {
          to[k] = block < 0 ? -1 : static_cast<Index32>(slot);
        }
      }
    });
  });
  return fiber_of_slots(source.grid.values, slots.array());
}

}  // namespace fibril::fibers
