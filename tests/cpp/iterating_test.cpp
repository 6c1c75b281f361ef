// Ranked products, prepared matrices and solvers. Python's tests check them against NumPy. These
// drive every width of register and several threads, and expect the same bits from each.
#include <array>
#include <cmath>
#include <string>

#include "backend/arrays.h"
#include "cases.h"

namespace fibril::test {
namespace {

std::string bytes_in(const Array& array) {
  return {static_cast<const char*>(array.data()), static_cast<std::size_t>(array.nbytes())};
}

/// Expects `compute` to give one array however it is run, and returns that.
template <class Compute>
Array on_every_processor(Compute compute) {
  const Tuning usual = tuning;
  const int threads = get_num_threads();
  Array first = compute();
  for (const int bytes : {16, 32, 64}) {
    tuning.vector_bytes = bytes;
    set_num_threads(bytes / 16);
    EXPECT_EQ(bytes_in(compute()), bytes_in(first)) << bytes;
  }
  tuning = usual;
  set_num_threads(threads);
  return first;
}

Tensor grid_laplacian(std::int64_t side) {
  const std::array beside{-1.0};
  const std::array middle{2.0};
  const Tensor line = diags({beside, middle, beside}, {-1, 0, 1}, {side, side}, {.format = "csr"});
  return kron(line, eye(side)) + kron(eye(side), line);
}

TEST(RankedProduct, IsTheLargestOfTheWholeProduct) {
  for (const Dtype dtype : {Dtype::float32, Dtype::float64, Dtype::int8, Dtype::uint64}) {
    // The second matrix's rows are searched in whole windows, or else only where they have entries.
    for (const std::int64_t entries : {300, 40'000}) {
      const Tensor a = random({20, 30}, 150, {.seed = 1, .dtype = dtype, .format = "csr"});
      const Tensor b = random({30, 9000}, entries, {.seed = 2, .dtype = dtype, .format = "csr"});
      const Array ranked = on_every_processor([&] { return to_dense(matmul(a, b, {.keep = 7})); });
      EXPECT_EQ(bytes_in(ranked), bytes_in(to_dense(keep_largest(matmul(a, b), 7, -1))));
    }
  }
}

TEST(Prepared, MultipliesAsTheMatrixDoes) {
  const Tensor near = random({203, 150}, 3000, {.format = "csr"});
  const Tensor far = random({203, 70'000}, 3000, {.dtype = Dtype::float32, .format = "csr"});
  for (const Tensor& matrix : {near, far, grid_laplacian(21)}) {
    const Prepared ready = prepare(matrix);
    EXPECT_LE(2 * ready.nbytes(), 5 * matrix.nbytes());
    for (const std::int64_t width : {1, 3, 4, 13}) {
      const Shape shape{matrix.shape()[1], width};
      const Array x = backend::random_values(0, matrix.dtype(), shape[0] * width);
      const Array product = on_every_processor([&] {
        Array y = Buffer(matrix.dtype(), matrix.shape()[0] * width).array();
        multiply_into(ready, x, writable(y));
        return y;
      });
      EXPECT_TRUE(allclose(from_dense(product, {matrix.shape()[0], width}),
                           matmul(matrix, dense_tensor(x, shape, Scalar(0).to(x.dtype())))));
    }
  }
}

TEST(Solvers, GiveTheSameBitsOnEveryProcessor) {
  const Tensor a = grid_laplacian(16);
  const std::vector b(256, 1.0);
  const Array x = on_every_processor([&] { return linalg::cg(a, b, {.rtol = 1e-10}).x; });
  EXPECT_TRUE(allclose(matmul(a, from_dense(x, {256})), 1));

  const auto values = on_every_processor([&] { return linalg::eigsh(a, 3).values; }).as<double>();
  const double step = std::acos(-1.0) / 17;
  EXPECT_NEAR(values[2], 4 + (4 * std::cos(step)), 1e-13);
  EXPECT_NEAR(values[0], 4 + (2 * std::cos(step)) + (2 * std::cos(2 * step)), 1e-13);
  EXPECT_NEAR(values[0], values[1], 1e-13);
  EXPECT_NEAR(linalg::svds(prepare(a), 2).s.as<double>()[1], values[1], 1e-13);
  EXPECT_THROW(linalg::eigsh(a, 3, {.maxiter = 1}), ConvergenceError);
}

}  // namespace
}  // namespace fibril::test
