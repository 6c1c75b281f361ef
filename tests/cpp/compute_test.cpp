// Computing against loops over every cell, across formats, kernels and threads. Values are small
// whole numbers, so sums are exact in any order.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cases.h"
#include "core/shape.h"
#include "core/text.h"

namespace fibril::test {
namespace {

std::vector<Cell> every_cell(const Shape& shape) {
  std::vector<Cell> cells(1);
  for (const std::int64_t extent : shape) {
    std::vector<Cell> longer;
    for (const Cell& cell : cells) {
      for (std::int64_t i = 0; i < extent; ++i) longer.push_back(joined(cell, {i}));
    }
    cells = longer;
  }
  return cells;
}

/// The cell may be one of a shape to which the reference broadcasts.
double value_at(const Reference& source, Cell cell) {
  cell.erase(cell.begin(), cell.end() - std::ssize(source.shape));
  for (std::size_t axis = 0; axis < cell.size(); ++axis) cell[axis] %= source.shape[axis];
  const auto found = source.entries.find(cell);
  return found == source.entries.end() ? source.fill : found->second;
}

/// Whether the tensor is canonical, and each cell holds `expected(cell)`.
template <class Expected>
testing::AssertionResult holds(const Tensor& tensor, const Shape& shape, const Expected& expected) {
  const Tensor doubles = astype(tensor, Dtype::float64);
  Reference right{.shape = shape, .fill = doubles.fill_value().as<double>()};
  for (const Cell& cell : every_cell(shape)) {
    const double value = expected(cell);
    if (value != right.fill) right.entries[cell] = value;
  }
  return stores(prune(doubles), right, tensor.format());
}

struct Sample {
  Sample(Case& random, const Shape& shape, bool zero_fill = false)
      : cells(zero_fill ? with_zero_fill(random.reference(shape)) : random.reference(shape)),
        tensor(to_tensor(cells, random.format(shape.size()))) {}

  static Reference with_zero_fill(Reference source) {
    source.fill = 0;
    return source;
  }

  double operator()(const Cell& cell) const { return value_at(cells, cell); }

  Reference cells;
  Tensor tensor;
};

Shape shape_within(Case& random, Shape shape) {
  if (random.one_in(2)) return shape;
  shape.erase(shape.begin(), shape.begin() + random.between(0, std::ssize(shape)) / 2);
  for (std::int64_t& extent : shape) extent = random.one_in(3) ? 1 : extent;
  return shape;
}

TEST(Elementwise, MatchesALoopOverTheCells) {
  for_each_case(1200, [](Case& random) {
    const Shape most = random.small_shapes().first;
    const Sample a(random, shape_within(random, most));
    const Sample b(random, shape_within(random, most));
    const Shape shape = broadcast_shapes(a.cells.shape, b.cells.shape);
    EXPECT_TRUE(holds(a.tensor - b.tensor, shape, [&](auto& c) { return a(c) - b(c); }));
    EXPECT_TRUE(holds(a.tensor * b.tensor, shape, [&](auto& c) { return a(c) * b(c); }));
    EXPECT_TRUE(holds(greater(a.tensor, b.tensor), shape, [&](auto& c) { return a(c) > b(c); }));
  });
}

TEST(Elementwise, MergesKeysOfAnyLength) {
  for_each_case(400, [](Case& random) {
    const Shape shape = random.huge_shapes().first;
    const Reference a = random.reference(shape);
    const Reference b = random.reference(shape);
    const auto is_full = [&](const Reference& x) {
      return cell_count(shape) == std::ssize(x.entries);
    };
    if (is_full(a) || is_full(b)) return;  // Its fill would have no effect.
    Reference total{.shape = shape, .entries = a.entries, .fill = a.fill + b.fill};
    total.entries.insert(b.entries.begin(), b.entries.end());
    for (auto& [cell, value] : total.entries) value = value_at(a, cell) + value_at(b, cell);
    std::erase_if(total.entries, [&](const auto& entry) { return entry.second == total.fill; });
    const Format format = random.format(shape.size(), false);
    const Tensor result = to_tensor(a, format) + to_tensor(b, format);
    EXPECT_TRUE(stores(result, total, result.format()));
  });
}

TEST(Elementwise, GivesNumPysDtypes) {
  const Tensor bytes = from_dense(std::vector<std::int8_t>{0, -4, 100}, {3});
  EXPECT_EQ(at(bytes * 2, {2}).as<std::int8_t>(), -56);
  EXPECT_EQ(at(1.5 - bytes, {0}).as<double>(), 1.5);
  EXPECT_EQ(at(bytes / 1000, {2}).as<double>(), 0.1);
  EXPECT_EQ(at(-bytes, {1}).as<std::int8_t>(), 4);
  EXPECT_EQ(at(sqrt(abs(bytes)), {1}).as<Float16>(), Float16(2.0));
  EXPECT_TRUE(less(bytes, 1000).fill_value().as<bool>());
  EXPECT_TRUE(throws<std::overflow_error>("add: 1000 does not fit int8", [&] { bytes + 1000; }));

  const Tensor floats = astype(bytes, Dtype::float32);
  EXPECT_EQ(at(maximum(floats, 0.5), {1}).as<float>(), 0.5F);
  EXPECT_EQ(at(minimum(floats, bytes), {1}).as<float>(), -4.0F);
  EXPECT_FLOAT_EQ(at(log(exp(floats)), {1}).as<float>(), -4.0F);
  EXPECT_EQ((floats * std::complex(0.0, 1.0)).dtype(), Dtype::complex64);

  const Tensor is_small = map<float>(floats, [](float x) { return x < 50; });
  EXPECT_TRUE(is_small.fill_value().as<bool>());
  EXPECT_EQ(is_small.nnz(), 1);
  EXPECT_TRUE(throws<std::invalid_argument>("cannot be read as",
                                            [&] { map<double>(floats, std::negate{}); }));
}

TEST(Reduce, MatchesALoopOverTheCells) {
  for_each_case(1200, [](Case& random) {
    const Sample a(random, random.small_shapes().first);
    const Shape& shape = a.cells.shape;
    Axes axes = random.permutation(shape.size());
    axes.resize(random.between(0, std::ssize(axes)));
    const Axes kept = other_axes(axes, a.tensor.ndim());
    std::map<Cell, std::vector<double>> groups;
    for (const Cell& cell : every_cell(shape)) groups[items_at(cell, kept)].push_back(a(cell));
    const auto check = [&](const Tensor& result, auto fold) {
      EXPECT_TRUE(holds(result, items_at(shape, kept), [&](auto& c) { return fold(groups[c]); }));
    };
    check(sum(a.tensor, {axes}), [](auto& v) { return std::reduce(v.begin(), v.end()); });
    if (std::ranges::count(shape, 0) > 0) return;
    check(min(a.tensor, {axes}), [](auto& v) { return std::ranges::min(v); });
    if (axes.size() != 1 && !kept.empty()) return;
    const auto axis = kept.empty() ? std::nullopt : std::optional(axes[0]);
    check(argmax(a.tensor, {axis}),
          [](auto& v) { return std::ranges::max_element(v) - v.begin(); });
  });
}

TEST(Reduce, MergesVariancesAcrossTiles) {
  for_each_case(100, [](Case& random) {
    const Sample a(random, {40, 3});
    const Tensor squares = mean(a.tensor * a.tensor, {Axes{0}});
    const Tensor means = mean(a.tensor, {Axes{0}});
    const Tensor error = var(a.tensor, {Axes{0}}) - (squares - (means * means));
    EXPECT_LT(at(norm(error), {}).as<double>(), 1e-9);
  });
}

/// Random indices, and the cell of the source that each cell of the result comes from.
struct Picked {
  Picked(Case& random, const Shape& source) : coordinates(source.size()) {
    const std::int64_t length = random.between(0, 5);
    for (std::size_t axis = 0; axis < source.size(); ++axis) {
      const std::int64_t extent = source[axis];
      Indices& own = coordinates[axis];
      if (extent > 0 && random.one_in(4)) {
        indices.emplace_back(own.emplace_back(random.between(0, extent - 1)) - extent);
      } else if (extent > 0 && random.one_in(3)) {
        while (std::ssize(own) < length) own.push_back(random.between(0, extent - 1));
        indices.emplace_back(ArrayView(own));
        has_arrays = true;
      } else {
        const std::int64_t step = random.pick({1, 1, 2, 3, -1, -2});
        const std::int64_t start = random.between(0, std::max<std::int64_t>(extent - 1, 0));
        for (std::int64_t i = start; i >= 0 && i < extent; i += step) own.push_back(i);
        indices.emplace_back(Slice{.start = start, .step = step});
        shape.push_back(std::ssize(own));
      }
    }
    if (has_arrays) shape.insert(shape.begin(), length);
  }

  Cell source_of(const Cell& cell) const {
    Cell source;
    for (std::size_t next = has_arrays ? 1 : 0; const Index& index : indices) {
      const std::int64_t by_array = std::holds_alternative<ArrayView>(index) ? cell[0] : 0;
      source.push_back(coordinates[source.size()]
                                  [std::holds_alternative<Slice>(index) ? cell[next++] : by_array]);
    }
    return source;
  }

  std::vector<Indices> coordinates;
  std::vector<Index> indices;
  Shape shape;
  bool has_arrays = false;
};

TEST(Index, ReadsAndWritesTheCellsThatItNames) {
  for_each_case(1500, [](Case& random) {
    const Sample a(random, random.small_shapes().first);
    const Picked picked(random, a.cells.shape);
    const Format format = random.format(picked.shape.size());
    EXPECT_TRUE(holds(index(a.tensor, picked.indices, {format}), picked.shape,
                      [&](auto& c) { return a(picked.source_of(c)); }));

    const Sample value(random, shape_within(random, picked.shape));
    Reference changed = a.cells;
    for (const Cell& c : every_cell(picked.shape)) changed.entries[picked.source_of(c)] = value(c);
    const Tensor result = assign(a.tensor, picked.indices, value.tensor);
    EXPECT_TRUE(holds(result, changed.shape, [&](auto& c) { return value_at(changed, c); }));
    for (const auto& [cell, stored] : a.cells.entries) {
      ASSERT_EQ(at(a.tensor, cell).as<double>(), stored);
    }
  });
}

TEST(Join, MatchesALoopOverTheCells) {
  for_each_case(400, [](Case& random) {
    const std::int64_t rows = random.between(0, 9);
    const std::int64_t k = random.between(-3, 3);
    const Sample a(random, {rows, 6});
    const Sample b(random, {rows, 4});
    EXPECT_TRUE(holds(concatenate({a.tensor, b.tensor}, -1), {rows, 10},
                      [&](auto& c) { return c[1] < 6 ? a(c) : b({c[0], c[1] - 6}); }));
    EXPECT_TRUE(holds(take(a.tensor, Indices{5, 0, -1}, 1), {rows, 3},
                      [&](auto& c) { return a({c[0], c[1] == 1 ? 0 : 5}); }));
    EXPECT_TRUE(
        holds(triu(a.tensor, k), {rows, 6}, [&](auto& c) { return c[1] - c[0] >= k ? a(c) : 0; }));
    EXPECT_TRUE(holds(broadcast_to(a.tensor, {3, rows, 6}), {3, rows, 6}, a));
  });
}

TEST(Join, MovesAndPadsAsNumPyDoes) {
  const Tensor line = from_dense(std::vector{1.0, 0.0, 3.0}, {3});
  const auto cells = [](const Tensor& tensor) {
    return as_indices(to_dense(astype(tensor, Dtype::int64)));
  };
  const std::vector<std::array<Margin, 2>> margins{{Margin{3, 7}, Margin{1, 8}}};
  EXPECT_EQ(cells(pad(line, margins)), (Indices{7, 7, 7, 1, 0, 3, 8}));
  EXPECT_EQ(cells(pad(line, margins, PadMode::reflect)), (Indices{0, 3, 0, 1, 0, 3, 0}));
  EXPECT_EQ(cells(stack({line, flip(line)}, 1)), (Indices{1, 3, 0, 0, 3, 1}));
  EXPECT_EQ(cells(roll(stack({line, line * 2}), -4)), (Indices{0, 6, 1, 0, 3, 2}));
  EXPECT_EQ(cells(split(line, {-1})[1]), Indices{3});
  EXPECT_EQ(cells(where(line, 5, line - 2)), (Indices{5, -2, 5}));
  EXPECT_EQ(cells(assign_where(line, less(line, 2), full({}, 4))), (Indices{4, 4, 3}));
  const Indices ends{0, 2};
  EXPECT_EQ(cells(assign_grid(eye(3), {ArrayView(ends), ArrayView(ends)}, full({}, 0))),
            (Indices{0, 0, 0, 0, 1, 0, 0, 0, 0}));
  EXPECT_EQ(as_indices(nonzero(line)[0]), ends);
}

TEST(Einsum, MatchesALoopOverEveryLabel) {
  for_each_case(2000, [](Case& random) {
    const Shape extents{random.between(1, 3), random.between(1, 4), 3, random.pick({1, 2, 21})};
    const auto word_of = [](const Axes& labels) {
      std::string word;
      for (const int label : labels) word += static_cast<char>('a' + label);
      return word;
    };
    std::vector<Axes> labels(random.between(1, 4));
    std::vector<Reference> cells;
    std::vector<Tensor> operands;
    std::string subscripts;
    Axes used;
    for (Axes& own : labels) {
      own.resize(random.between(0, 3));
      for (int& label : own) label = static_cast<int>(random.between(0, 3));
      const Sample operand(random, items_at(extents, own), true);
      cells.push_back(operand.cells);
      operands.push_back(random.one_in(2) ? asformat(operand.tensor, "dense") : operand.tensor);
      subscripts += cat(&own == labels.data() ? "" : ",", word_of(own));
      used = joined(used, own);
    }
    Axes kept = random.permutation(4);
    Shape ranges = extents;
    for (const int label : other_axes(used, 4)) ranges[label] = std::erase(kept, label);
    kept.resize(random.between(0, std::ssize(kept)));
    subscripts += cat("->", word_of(kept));
    SCOPED_TRACE(subscripts);

    std::map<Cell, double> sums;
    for (const Cell& point : every_cell(ranges)) {
      double term = 1;
      for (std::size_t k = 0; k < cells.size(); ++k) {
        term *= value_at(cells[k], items_at(point, labels[k]));
      }
      sums[items_at(point, kept)] += term;
    }
    const Format format = random.one_in(2) ? "dense" : random.format(kept.size());
    EXPECT_TRUE(holds(einsum(subscripts, operands, {format}), items_at(extents, kept),
                      [&](auto& c) { return sums[c]; }));
  });
}

TEST(Matmul, GivesTheSameFromEveryKernel) {
  for_each_case(60, [](Case& random) {
    const auto columns = random.pick<std::int64_t>({70, 5000, 300'000, 1LL << 40});
    const Tensor a =
        fibril::random({30, 20}, 200, {1, Dtype::int32, random.pick({"csr", "csc", "coo"})});
    const Tensor b = fibril::random({20, columns}, 150, {2, Dtype::int32, "csr"});
    const Tensor doubles = astype(a, Dtype::float64);
    const Tensor totals = asformat(sum(b, {Axes{1}, false, Dtype::float64}), "dense");
    const Tensor expected = sum(a * totals, {Axes{1}});
    EXPECT_EQ(not_equal(sum(matmul(a, b), {Axes{1}}), expected).nnz(), 0);
    EXPECT_EQ(not_equal(matmul(doubles, totals, {"dense"}), asformat(expected, "csf")).nnz(), 0);
    EXPECT_EQ(not_equal(tensordot(b, a, {0}, {1}), transpose(matmul(a, b))).nnz(), 0);
  });
}

}  // namespace
}  // namespace fibril::test
