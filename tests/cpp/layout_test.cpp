// Layout changes against the reference, across level kinds and orders, kernels and threads.
#include <algorithm>

#include "cases.h"
#include "core/text.h"

namespace fibril::test {
namespace {

void check_reshape(Case& random, const std::pair<Shape, Shape>& shapes, bool padded) {
  const auto& [from, to] = shapes;
  const Format source_format = random.format(from.size(), padded);
  const Format format = random.format(to.size(), padded);
  const Order order = random.one_in(4) ? Order::column_major : Order::row_major;
  SCOPED_TRACE(cat(from, " as ", source_format, " -> ", to, " as ", format));

  const Reference entries = random.reference(from);
  const Tensor source = to_tensor(entries, source_format, random.dtype());
  ASSERT_TRUE(stores(source, entries, source_format));
  EXPECT_TRUE(stores(reshape(source, to, {order, format}),
                     reshaped(stored_as(entries, source_format), to, order), format));
}

TEST(Reshape, MatchesTheReferenceBetweenAnyFormats) {
  for_each_case(4000, [](Case& random) { check_reshape(random, random.small_shapes(), true); });
}

TEST(Reshape, IsExactAtAnyNumberOfCells) {
  for_each_case(2000, [](Case& random) { check_reshape(random, random.huge_shapes(), false); });
}

TEST(Transpose, MatchesTheReferenceIntoAnyFormat) {
  for_each_case(2000, [](Case& random) {
    const bool small = random.one_in(2);
    const Shape shape = (small ? random.small_shapes() : random.huge_shapes()).first;
    const Format source_format = random.format(shape.size(), small);
    const Format format = random.format(shape.size(), small);
    const Axes axes = random.permutation(shape.size());
    const Reference entries = random.reference(shape);
    EXPECT_TRUE(stores(transpose(to_tensor(entries, source_format), axes, {format}),
                       transposed(stored_as(entries, source_format), axes), format));
  });
}

TEST(Transpose, WithoutAFormatSharesEveryArray) {
  const Tensor matrix = random({50, 60}, 200, {.format = "csr"});
  const Tensor view = transpose(matrix);
  EXPECT_EQ(view.format(), Format("csc"));
  EXPECT_EQ(view.storage().positions(1).data(), matrix.storage().positions(1).data());
  EXPECT_EQ(view.storage().coordinates(1).data(), matrix.storage().coordinates(1).data());
  EXPECT_EQ(view.storage().values().data(), matrix.storage().values().data());
}

TEST(Unfold, PutsOneAxisAgainstTheRestAndFoldUndoesIt) {
  for_each_case(300, [](Case& random) {
    const Shape shape{random.between(1, 5), random.between(1, 6), random.between(1, 7)};
    const Reference entries = random.reference(shape);
    const Tensor matrix = unfold(to_tensor(entries), 1, {"csr"});
    const Reference turned = transposed(entries, {1, 0, 2});
    EXPECT_TRUE(stores(matrix, reshaped(turned, {shape[1], shape[0] * shape[2]}), "csr"));
    const Format format = random.format(3);
    EXPECT_TRUE(stores(fold(matrix, 1, shape, {format}), entries, format));
  });
}

TEST(Prune, DropsExactlyTheEntriesThatEqualTheFill) {
  for_each_case(500, [](Case& random) {
    const Shape shape = random.small_shapes().first;
    Reference entries = random.reference(shape);
    const Tensor source = to_tensor(entries, random.format(shape.size()));
    std::erase_if(entries.entries, [&](const auto& entry) { return entry.second == entries.fill; });
    const Format format = random.format(shape.size());
    EXPECT_TRUE(stores(asformat(source, format, {.prune = true}), entries, format));
  });
}

TEST(WithShape, CropsAndGrowsWithoutMovingAnEntry) {
  for_each_case(500, [](Case& random) {
    const Shape shape = random.small_shapes().first;
    const Format format = random.format(shape.size());
    const Reference entries = random.reference(shape);
    Reference cropped = stored_as(entries, format);
    for (std::int64_t& extent : cropped.shape) extent = random.between(0, extent + 2);
    std::erase_if(cropped.entries, [&](const auto& entry) {
      return !std::ranges::equal(entry.first, cropped.shape, std::less{});
    });
    EXPECT_TRUE(stores(with_shape(to_tensor(entries, format), cropped.shape), cropped, format));
  });
}

TEST(Dense, HoldsEveryEntryAndReadsBackWithoutTheFills) {
  for_each_case(500, [](Case& random) {
    const Shape shape = random.small_shapes().first;
    Reference entries = random.reference(shape);
    const Array cells = to_dense(to_tensor(entries, random.format(shape.size())));
    std::vector<double> expected(cells.size(), entries.fill);
    for (const auto& [flat, value] : reshaped(entries, {cells.size()}).entries) {
      expected[flat[0]] = value;
    }
    ASSERT_TRUE(std::ranges::equal(cells.as<double>(), expected));

    std::erase_if(entries.entries, [&](const auto& entry) { return entry.second == entries.fill; });
    const Format format = random.format(shape.size());
    const Tensor back = from_dense(cells, shape, {.format = format, .fill_value = entries.fill});
    EXPECT_TRUE(stores(back, entries, format));
  });
}

TEST(Structured, PadsUnderfullGroupsAndRefusesOverfullOnes) {
  const Format two_of_four = "dense,structured[2,4]";
  Reference row{.shape = {1, 8}, .entries = {{{0, 3}, 1}, {{0, 4}, 2}, {{0, 6}, 3}}};
  EXPECT_EQ(as_indices(to_tensor(row, two_of_four).storage().coordinates(2)),
            (Indices{0, 3, 0, 2}));
  row.entries[{0, 7}] = 4;
  EXPECT_TRUE(throws<std::invalid_argument>("(0, 4) has 3", [&] { to_tensor(row, two_of_four); }));
}

TEST(Widths, FollowEachArrayUnlessPinned) {
  const Tensor tensor = to_tensor({.shape = {256, 1LL << 31}, .entries = {{{255, 1}, 1}}});
  EXPECT_EQ(tensor.storage().coordinates(0).dtype(), Dtype::int32);
  EXPECT_EQ(tensor.storage().coordinates(1).dtype(), Dtype::int64);
  const Tensor pinned = asformat(with_shape(tensor, {256, 256}), "csr, crdWidth = 8");
  EXPECT_EQ(pinned.storage().coordinates(1).dtype(), Dtype::uint8);
  EXPECT_TRUE(throws<std::overflow_error>(
      "crdWidth = 8", [&] { asformat(with_shape(tensor, {256, 257}), "csr, crdWidth = 8"); }));
}

TEST(Memory, ARequestThatCannotFitIsRefusedWithItsSize) {
  const Tensor tensor = random({1LL << 50, 4}, 2);
  EXPECT_TRUE(throws<std::bad_alloc>("36028797018963968 bytes", [&] { to_dense(tensor); }));
  EXPECT_TRUE(throws<std::bad_alloc>("dense levels grow", [&] { asformat(tensor, "csr"); }));
}

}  // namespace
}  // namespace fibril::test
