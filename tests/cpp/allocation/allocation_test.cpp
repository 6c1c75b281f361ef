// Fails every allocation of the main operations in turn, inside parallel regions too.
#include <fibril/fibril.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "../fib_bytes.h"
#include "core/buffer.h"
#include "core/text.h"
#include "core/tuning.h"
#include "ops/contract.h"

namespace {

std::atomic<std::int64_t> until_failure = -1;
std::atomic<std::int64_t> live_blocks = 0;

template <class Allocate>
void* counted(Allocate allocate) {
  if (until_failure-- == 0) return nullptr;
  ++live_blocks;
  return allocate();
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" {
void* __real_malloc(std::size_t bytes);
void* __real_calloc(std::size_t count, std::size_t bytes);
void __real_free(void* block);

void* __wrap_malloc(std::size_t bytes) {
  return counted([=] { return __real_malloc(bytes); });
}

void* __wrap_calloc(std::size_t count, std::size_t bytes) {
  return counted([=] { return __real_calloc(count, bytes); });
}

void __wrap_free(void* block) {
  if (block != nullptr) --live_blocks;
  __real_free(block);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return __wrap_malloc(bytes);
}

void* operator new(std::size_t bytes) {
  if (void* block = __wrap_malloc(bytes)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept { __wrap_free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { __wrap_free(block); }

namespace fibril {
namespace {

std::string contents(const Tensor& tensor) { return test::fib_bytes(tensor); }

class Allocations : public testing::Test {
 protected:
  Allocations() {
    set_num_threads(2);
    tuning = {.tile = 32, .grain = 16, .segment_limit = 32, .segment_goal = 16, .text_chunk = 512};
    tuning.spare_bytes = 0;  // Or a kept block would look like a leak.
    std::filesystem::create_directories(folder);
  }

  ~Allocations() override {
    std::filesystem::remove_all(folder);
    std::cout << failed_ << " allocations failed in turn\n";
  }

  /// Each failure must give std::bad_alloc or the right result, and leak nothing.
  template <class Operation>
  void fail_each(const char* name, Operation operation) {
    const std::string operands = contents(cube) + contents(matrix);
    const std::string right = contents(operation());
    for (std::int64_t nth = 0, left = -1; left < 0; ++nth, ++failed_) {
      const std::int64_t live = live_blocks;
      bool is_right = true;
      try {
        until_failure = nth;
        const Tensor result = operation();
        left = until_failure.exchange(-1);
        is_right = contents(result) == right;
      } catch (const std::bad_alloc&) {
        until_failure = -1;
      }
      const std::int64_t leaked = live_blocks - live;
      ASSERT_TRUE(is_right) << name << ", allocation " << nth;
      ASSERT_EQ(leaked, 0) << name << ", allocation " << nth;
    }
    EXPECT_EQ(contents(cube) + contents(matrix), operands) << name;
  }

  /// Runs some checks on fibers, and again on streams.
  template <class Checks>
  static void with_each_kernel(Checks checks) {
    for (const Kernel kernel : {Kernel::fibers, Kernel::stream}) {
      SCOPED_TRACE(kernel == Kernel::fibers ? "on fibers" : "on streams");
      tuning.forced_kernel = kernel;
      checks();
    }
  }

  const Tensor cube = random({9, 10, 11}, 120);
  const Tensor matrix = random({11, 11}, 70, {.format = "csr"});
  const std::filesystem::path folder = cat(testing::TempDir(), "fibril-allocations-", getpid());

 private:
  std::int64_t failed_ = 0;
};

TEST_F(Allocations, InChangesOfLayout) {
  const std::vector<Array> coords = cube.coords();
  fail_each("from_coords",
            [&] { return from_coords({coords[2], coords[0]}, cube.data(), {11, 9}); });
  fail_each("reshape", [&] { return reshape(cube, {33, 30}, {.format = "csr"}); });
  fail_each("transpose", [&] { return transpose(cube, {2, 0, 1}, {"csf"}); });
  fail_each("asformat", [&] { return prune(asformat(matrix, "bsc(2,3)")); });
  fail_each("dense", [&] { return from_dense(to_dense(cube), cube.shape()); });
  fail_each("assemble", [&] {
    const Storage& raw = matrix.storage();
    return assemble({11, 11}, "csc", {{}, {raw.positions(1), raw.coordinates(1)}}, raw.values());
  });
  fail_each("builder", [&] {
    Builder builder(cube.shape());
    builder.append({8, 9, 10}, 1.0);
    builder.extend({coords.begin(), coords.end()}, cube.data());
    builder.sort();
    return builder.finish();
  });
}

TEST_F(Allocations, InComputing) {
  const Tensor dense = asformat(matrix, "dense");
  const std::vector<int> rows{3, 1, 3};
  fail_each("add", [&] { return matrix + transpose(matrix); });
  fail_each("broadcast", [&] { return cube - index(matrix, {2}); });
  fail_each("sum", [&] { return sum(cube, {Axes{0}}); });
  fail_each("argmax", [&] { return argmax(cube, {1}); });
  fail_each("assign", [&] { return assign(cube, {rows, Slice{.step = -2}}, index(matrix, {0})); });
  fail_each("concatenate", [&] { return concatenate({matrix, matrix}, 1); });
  fail_each("einsum", [&] { return einsum("ijk,kl,lr->ir", {cube, matrix, dense}); });
}

TEST_F(Allocations, InAssembly) {
  const std::vector<Array> coords = cube.coords();
  std::vector<std::int64_t> inverse(cube.nnz());
  fail_each("inverse", [&] {
    return from_coords({coords[2], coords[0]}, cube.data(), {11, 9},
                       {.format = "csr", .duplicates = Duplicates::mean, .inverse = inverse});
  });
  const std::vector<double> features(2 * cube.nnz(), 1);
  fail_each("rows of values", [&] {
    return from_coords({coords[2], coords[0]}, features, {11, 9, 2}, {.value_axes = 1});
  });
  const std::vector<double> one{2};
  fail_each("diags", [&] { return diags({one, one}, {-1, 2}, {30, 40}, {.format = "csr"}); });
  const Tensor thinned = keep_largest(random({8, 8}, 40), 2, 1, {.group = 4});
  fail_each("packed", [&] { return asformat(thinned, "dense,structured[2,4], crdWidth = 2"); });
}

TEST_F(Allocations, InSelectingAndJoining) {
  const std::vector<int> rows{3, 1, 3};
  const Tensor two = full({}, 2.0);
  const std::vector<std::array<Margin, 2>> margins(2, {Margin{2}, Margin{3}});
  with_each_kernel([&] {
    fail_each("rows", [&] { return index(matrix, {rows}); });
    fail_each("columns", [&] { return index_grid(matrix, {Slice{1, 9}, rows}); });
    fail_each("tril", [&] { return tril(matrix); });
    fail_each("stack", [&] { return stack({matrix, matrix}); });
    fail_each("roll", [&] { return roll(flip(matrix), 3, 1); });
    fail_each("pad", [&] { return pad(matrix, margins, PadMode::reflect); });
    fail_each("kron", [&] { return kron(matrix, index(matrix, {Slice{0, 2}})); });
    fail_each("update", [&] { return update(matrix, {rows, rows}, Update::add, two); });
    fail_each("assign_where", [&] { return assign_where(matrix, greater(matrix, 0.5), two); });
  });
}

TEST_F(Allocations, InWorkAlongFibers) {
  const std::vector<int> keys{0, 2, 1, 0, 0, 3, 2, 1, 3, 0, 1};
  with_each_kernel([&] {
    for (const int axis : {0, 1}) {
      fail_each("sum", [&] { return sum(matrix, {Axes{axis}}); });
      fail_each("cumsum", [&] { return cumsum(matrix, axis); });
      fail_each("sort", [&] { return sort(matrix, {axis}); });
      fail_each("argsort", [&] { return argsort(matrix, {axis}); });
      fail_each("median", [&] { return median(matrix, {Axes{axis}}); });
      fail_each("keep_largest", [&] { return keep_largest(matrix, 2, axis); });
      fail_each("normalize", [&] { return normalize(matrix, axis); });
      fail_each("softmax", [&] { return softmax(matrix, axis); });
      fail_each("reduce_by", [&] { return reduce_by(matrix, keys, axis); });
    }
  });
}

TEST_F(Allocations, InProducts) {
  const Tensor dense = asformat(matrix, "dense");
  const Tensor columns = asformat(matrix, "csc");
  const Tensor blocks = asformat(matrix, "bsr(2,3)");
  const Tensor shifted = random({11, 11}, 20) + 1.0;
  with_each_kernel([&] {
    for (const Tensor& left : {matrix, columns, blocks, shifted}) {
      fail_each("by dense rows", [&] { return matmul(left, dense, {.format = "dense"}); });
    }
    fail_each("of two matrices", [&] { return matmul(matrix, matrix); });
    for (const Tensor& factor : {matrix, dense}) {
      fail_each("at a mask", [&] { return matmul(factor, factor, {.mask = matrix}); });
    }
  });
}

TEST_F(Allocations, AreNotMadeByMultiplyInto) {
  tuning.grain = 1 << 20;
  const std::vector<double> x(36, 1);
  std::vector<double> y(x.size());
  for (const Format format : {"csr", "bsr(2,3)"}) {
    const Tensor a = eye(12, {.format = format});
    until_failure = 0;
    multiply_into(a, std::span(x).first(12), std::span(y).first(12));
    multiply_into(a, x, y, {.alpha = 2, .beta = -1});
    EXPECT_EQ(until_failure.exchange(-1), 0);
    EXPECT_EQ(y[0], 1);
  }
}

TEST_F(Allocations, AreFewInASmallProduct) {
  tuning.grain = 1 << 20;
  const Tensor a = eye(12, {.format = "csr"});
  const Array x = to_dense(full({12}, 2.0));
  until_failure = 100;
  const std::optional<Array> y = multiply_matrix(a, 1, x, 1, Precision::exact);
  EXPECT_LE(100 - until_failure.exchange(-1), 2);
  EXPECT_EQ(y.value().as<double>()[11], 2);
}

TEST_F(Allocations, AreNotMadeByAProductOnThreadsOrByReadingACell) {
  const Tensor a = eye(5000, {.format = "csr"});
  const Tensor listed = asformat(a, "coo");
  const std::vector<double> x(5000, 1);
  std::vector<double> y(x.size());
  multiply_into(a, x, y);  // Starts the threads.
  until_failure = 0;
  multiply_into(a, x, y, {.beta = 1});
  const double total = at(a, {7, 7}).as<double>() + at(listed, {-1, -1}).as<double>();
  EXPECT_EQ(until_failure.exchange(-1), 0);
  EXPECT_EQ(total + y.back(), 4);
}

TEST_F(Allocations, KeepOnlySoMuchOfWhatIsFreed) {
  constexpr std::int64_t size = 1 << 20;
  tuning.spare_bytes = 2 * size;
  const std::int64_t live = live_blocks;
  std::vector<Buffer> buffers(3);
  for (Buffer& buffer : buffers) *(buffer = Buffer(Dtype::uint8, size)).data<std::uint8_t>() = 1;
  buffers = std::vector<Buffer>();
  EXPECT_EQ(live_blocks - live, 2);
  EXPECT_EQ(*Buffer::zeroed(Dtype::uint8, size).data<std::uint8_t>(), 0);
  const Buffer larger(Dtype::uint8, 3 * size);
  EXPECT_EQ(live_blocks - live, 2) << "its own two allocations, and no spare block";
}

TEST_F(Allocations, InFiles) {
  for (const char* name : {"t.fib", "t.mtx", "t.tns.gz"}) {
    const std::filesystem::path path = folder / name;
    fail_each(name, [&] {
      write(path, matrix);
      return read(path);
    });
    EXPECT_EQ(contents(asformat(read(path), "csr")), contents(matrix));
    std::filesystem::remove(path);
    EXPECT_TRUE(std::filesystem::is_empty(folder)) << "a draft was left behind";
  }
}

TEST_F(Allocations, InMappedFiles) {
  const std::filesystem::path path = folder / "t.fib";
  write(path, matrix);
  fail_each("a slice", [&] { return index(read(path, {.mmap = true}), {Slice{2, 7}}); });
  fail_each("the whole", [&] { return -read(path, {.mmap = true}); });
}

}  // namespace
}  // namespace fibril
