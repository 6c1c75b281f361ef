#include "linalg/basis.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.h"
#include "cpu/simd/lanes.h"
#include "cpu/simd/values.h"
#include "linalg/solver.h"

namespace fibril::linalg {
namespace {

/// Four vectors' tiles take a sixth of the first-level cache. The size is no power of two, so that
/// neighbouring vectors fall into different sets.
constexpr std::int64_t tile_rows = 224;

/// A dot product has this many partial sums, in registers of any width.
constexpr int dealt = 8;

/// Cuts `items` into groups of at most `Most`, and calls `work(first, count)` for each group. The
/// count is a compile-time constant.
template <int Most, class Work>
void in_groups(Range items, Work work) {
  for (; items.size() >= Most; items.begin += Most)
    work(items.begin, std::integral_constant<int, Most>{});
  if constexpr (Most > 1) in_groups<Most / 2>(items, work);
}

/// Adds the products of `Left` neighbouring tiles with `Right` others to their partial sums.
template <int Bytes, int Left, int Right>
void add_dot_products(const double* left, const double* right, double* sums,
                      std::int64_t sums_per_row) {
  constexpr int lanes = Bytes / sizeof(double);
  using Vector = cpu::Register<double, lanes>::Type;
  for (int part = 0; part < dealt; part += lanes) {
    const auto sums_of = [&](int k) {
      return sums + ((((k / Right) * sums_per_row) + (k % Right)) * dealt) + part;
    };
    Vector totals[Left * Right];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector type
    cpu::unrolled<Left * Right>([&](int k) { cpu::load_lanes<double>(sums_of(k), totals[k]); });
    for (std::int64_t row = part; row < tile_rows; row += dealt) {
      cpu::unrolled<Left>([&](int i) {
        __builtin_prefetch(left + ((Left + i) * tile_rows) + row);
        Vector one;
        cpu::load_lanes<double>(left + (i * tile_rows) + row, one);
        cpu::unrolled<Right>([&](int j) {
          Vector other;
          cpu::load_lanes<double>(right + (j * tile_rows) + row, other);
          totals[(i * Right) + j] += one * other;
        });
      });
    }
    cpu::unrolled<Left * Right>([&](int k) { std::memcpy(sums_of(k), &totals[k], Bytes); });
  }
}

/// Adds a few neighbouring tiles, times their weights, to `Results` others.
template <int Bytes, int Sources, int Results>
void add_combinations(const double* sources, const double* weights, std::int64_t weights_per_row,
                      double* results) {
  constexpr int lanes = Bytes / sizeof(double);
  using Vector = cpu::Register<double, lanes>::Type;
  Vector factors[Sources * Results];  // NOLINT(*-avoid-c-arrays)
  cpu::unrolled<Sources * Results>([&](int k) {
    cpu::spread(weights[((k / Results) * weights_per_row) + (k % Results)], factors[k]);
  });
  for (std::int64_t row = 0; row < tile_rows; row += lanes) {
    Vector cells[Sources];  // NOLINT(*-avoid-c-arrays)
    cpu::unrolled<Sources>([&](int i) {
      __builtin_prefetch(sources + ((Sources + i) * tile_rows) + row);
      cpu::load_lanes<double>(sources + (i * tile_rows) + row, cells[i]);
    });
    cpu::unrolled<Results>([&](int j) {
      Vector total;
      cpu::load_lanes<double>(results + (j * tile_rows) + row, total);
      cpu::unrolled<Sources>([&](int i) { total += cells[i] * factors[(i * Results) + j]; });
      std::memcpy(results + (j * tile_rows) + row, &total, Bytes);
    });
  }
}

/// How many streamed vectors are processed together. The registers must hold a number for each pair
/// of a streamed vector with one of four other vectors.
constexpr int streamed_together(int register_bytes) { return register_bytes == 64 ? 4 : 2; }

bool are_zero(const SmallMatrix& weights, Range rows) {
  return std::all_of(weights[rows.begin], weights[rows.end],
                     [](double weight) { return weight == 0; });
}

/// Calls `move(place in the tiles, place in a row-major matrix)` for each number of some rows.
template <class Move>
void for_row_major(Range rows, std::int64_t width, bool is_complex, Move move) {
  if (is_complex) {
    for (std::int64_t row = 0; row < rows.size(); ++row) {
      for (std::int64_t j = 0; j < width; ++j)
        move((j * tile_rows) + row, ((((rows.begin + row) / 2 * width) + j) * 2) + (row % 2));
    }
    return;
  }
  in_groups<4>({0, width}, [&](std::int64_t first, auto count) {
    for (std::int64_t row = 0; row < rows.size(); ++row) {
      cpu::unrolled<count>([&](int j) {
        move(((first + j) * tile_rows) + row, ((rows.begin + row) * width) + first + j);
      });
    }
  });
}

}  // namespace

Basis::Basis(std::int64_t cells, Dtype dtype, std::int64_t count)
    : length_(cells * (is_complex(dtype) ? 2 : 1)),
      count_(count),
      tiles_(ceil_div(length_, tile_rows)),
      dtype_(dtype) {
  require_memory(Natural(tiles_) * tile_rows * count * sizeof(double),
                 cat("a basis of ", count, " vectors of ", cells, " cells"),
                 "ask for fewer values");
  cells_ = Buffer(Dtype::float64, tiles_ * count * tile_rows);
  if (tiles_ > 0)
    std::fill_n(at(tiles_ - 1, 0), count * tile_rows, 0);  // Rows past the end stay zero.
}

double* Basis::at(std::int64_t tile, std::int64_t vector) const {
  return cells_.data<double>() + (((tile * count_) + vector) * tile_rows);
}

template <class Work>
void Basis::for_tiles(std::int64_t width, Work work) const {
  Parts(tiles_, threads_for(length_ * width)).run([&](int, Range tiles) {
    for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      work(tile, Range{tile * tile_rows, std::min((tile + 1) * tile_rows, length_)});
    }
  });
}

void Basis::reserve(std::int64_t count) {
  if (count <= count_) return;
  Basis larger(length_ / (is_complex(dtype_) ? 2 : 1), dtype_, count);
  for (std::int64_t vector = 0; vector < count_; ++vector) larger.copy(vector, *this, vector);
  larger.draws_ = draws_;
  *this = std::move(larger);
}

void Basis::to_rows(Range vectors, double scale, const Buffer& rows) const {
  for_tiles(vectors.size(), [&](std::int64_t tile, Range own) {
    for_row_major(own, vectors.size(), is_complex(dtype_),
                  [scale, from = at(tile, vectors.begin), to = rows.data<double>()](
                      auto in_tiles, auto in_rows) { to[in_rows] = scale * from[in_tiles]; });
  });
}

void Basis::from_rows(Range vectors, double scale, const Buffer& rows) {
  for_tiles(vectors.size(), [&](std::int64_t tile, Range own) {
    for_row_major(own, vectors.size(), is_complex(dtype_),
                  [scale, from = rows.data<double>(), to = at(tile, vectors.begin)](
                      auto in_tiles, auto in_rows) { to[in_tiles] = scale * from[in_rows]; });
  });
}

Array Basis::to_array(const std::vector<std::int64_t>& vectors, Dtype dtype,
                      bool conjugates) const {
  const Buffer parts(real_dtype(dtype), std::ssize(vectors) * length_);
  const double imaginary_sign = conjugates && is_complex(dtype) ? -1 : 1;
  for_tiles(std::ssize(vectors), [&](std::int64_t tile, Range own) {
    std::array<double, tile_rows> some;
    for (std::int64_t k = 0; k < std::ssize(vectors); ++k) {
      std::copy_n(at(tile, vectors[k]), tile_rows, some.begin());
      for (std::int64_t row = 1; row < tile_rows; row += 2) some[row] *= imaginary_sign;
      cpu::cast_elements(some, {0, own.size()}, parts.dtype(), parts.at((k * length_) + own.begin));
    }
  });
  return borrow({dtype, parts.at(0), parts.nbytes() / itemsize(dtype)},
                std::make_shared<Buffer>(parts));
}

void Basis::copy(std::int64_t to, const Basis& other, std::int64_t from) {
  for_tiles(1, [&](std::int64_t tile, Range) {
    std::copy_n(other.at(tile, from), tile_rows, at(tile, to));
  });
}

void Basis::set_turned(std::int64_t to, std::int64_t from) {
  for_tiles(1, [&](std::int64_t tile, Range) {
    for (std::int64_t row = 0; row < tile_rows; row += 2) {
      at(tile, to)[row] = -at(tile, from)[row + 1];
      at(tile, to)[row + 1] = at(tile, from)[row];
    }
  });
}

void Basis::randomize(Range vectors) {
  for (std::int64_t vector = vectors.begin; vector < vectors.end; ++vector) {
    for_tiles(4, [&, seed = ++draws_](std::int64_t tile, Range own) {
      for (std::int64_t row = own.begin; row < own.end; ++row)
        at(tile, vector)[row - own.begin] = noise_at(seed, row);
    });
  }
}

SmallMatrix Basis::dot_products(Range left, Range right) const {
  const std::int64_t pairs = left.size() * right.size();
  const Parts chunks(tiles_, static_cast<int>(std::clamp<std::int64_t>(
                                 std::bit_floor<std::uint64_t>(tiles_ / 12), 1, 64)));
  std::vector<double> totals(chunks.size() * pairs);
  Parts(chunks.size(), std::min(chunks.size(), threads_for(length_ * left.size())))
      .run([&](int, Range own) {
        const Buffer room(Dtype::float64, pairs * dealt);
        for (std::int64_t chunk = own.begin; chunk < own.end; ++chunk) {
          Interruption::poll();
          auto* sums = room.data<double>();
          std::fill_n(sums, room.size(), 0);
          cpu::with_widest_registers(
              [=, this, tiles = chunks[static_cast<int>(chunk)]](auto bytes) {
                for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
                  in_groups<4>(right, [&](std::int64_t j, auto columns) {
                    in_groups<streamed_together(bytes)>(left, [&](std::int64_t i, auto rows) {
                      add_dot_products<bytes, rows, columns>(
                          at(tile, i), at(tile, j),
                          sums + ((((i - left.begin) * right.size()) + j - right.begin) * dealt),
                          right.size());
                    });
                  });
                }
              });
          for (std::int64_t k = 0; k < pairs * dealt; ++k)
            totals[(chunk * pairs) + (k / dealt)] += sums[k];
        }
      });
  SmallMatrix products(left.size(), right.size());
  for (std::int64_t chunk = 0; chunk < chunks.size(); ++chunk) {
    for (std::int64_t k = 0; k < pairs; ++k) products[0][k] += totals[(chunk * pairs) + k];
  }
  // Whatever a solver computes passes through here, so no overflow goes on unnoticed.
  if (!std::ranges::all_of(totals, [](double total) { return std::isfinite(total); }))
    throw InvalidArgument("the matrix holds numbers so large that they overflow; scale it down");
  return products;
}

void Basis::combine(std::int64_t first, Range sources, const SmallMatrix& weights) {
  const std::int64_t width = weights.columns();
  Parts(tiles_, threads_for(length_ * sources.size())).run([&](int, Range tiles) {
    const Buffer room(Dtype::float64, width * tile_rows);
    for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      Interruption::poll();
      cpu::with_widest_registers([=, this, &weights, results = room.data<double>()](auto bytes) {
        std::fill_n(results, width * tile_rows, 0);
        in_groups<4>({0, width}, [&](std::int64_t j, auto columns) {
          in_groups<streamed_together(bytes)>(sources, [&](std::int64_t i, auto rows) {
            if (are_zero(weights, {i - sources.begin, i - sources.begin + rows})) return;
            add_combinations<bytes, rows, columns>(at(tile, i), weights[i - sources.begin] + j,
                                                   width, results + (j * tile_rows));
          });
        });
        std::copy_n(results, width * tile_rows, at(tile, first));
      });
    }
  });
}

}  // namespace fibril::linalg
