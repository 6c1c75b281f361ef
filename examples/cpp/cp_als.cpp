// Fits a CP decomposition to a sparse cube by alternating least squares. Eigen holds the factors,
// and Fibril reads and writes them where they lie.
#include <fibril/eigen.h>
#include <fibril/fibril.h>

#include <Eigen/Cholesky>
#include <array>
#include <iostream>

namespace fb = fibril;

namespace {

using Factor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Factors = std::array<Factor, 3>;

/// Replaces each factor in turn by the best one for the other two.
void improve(const fb::Tensor& cube, Factors& factors) {
  constexpr std::array products{"ijk,jr,kr->ir", "ijk,kr,ir->jr", "ijk,ir,jr->kr"};
  for (int axis = 0; axis < 3; ++axis) {
    Factor& a = factors[axis];
    const Factor& b = factors[(axis + 1) % 3];
    const Factor& c = factors[(axis + 2) % 3];
    fb::einsum(products[axis], {cube, fb::view(b), fb::view(c)}, fb::view(a));
    const Factor gram = (b.transpose() * b).cwiseProduct(c.transpose() * c);
    a = gram.ldlt().solve(a.transpose()).transpose().eval();
  }
}

/// The share of the cube's squared norm that the factors explain, once they are a least-squares
/// fit.
double explained(const fb::Tensor& cube, const Factors& factors) {
  const auto& [a, b, c] = factors;
  const fb::Tensor overlap =
      fb::einsum("ijk,ir,jr,kr->", {cube, fb::view(a), fb::view(b), fb::view(c)});
  return (overlap / fb::sum(cube * cube)).item<double>();
}

}  // namespace

int main() {
  constexpr int rank = 2;
  const auto sparse_factor = [](std::uint64_t seed) {
    return fb::random({100, rank}, 20, {.seed = seed});
  };
  const fb::Tensor cube =
      fb::einsum("ir,jr,kr->ijk", {sparse_factor(1), sparse_factor(2), sparse_factor(3)});

  Factors factors;
  for (Factor& factor : factors) factor = Factor::Random(100, rank).cwiseAbs();
  for (int round = 0; round < 50; ++round) improve(cube, factors);
  std::cout << "rank 2 explains " << explained(cube, factors) << '\n';
}
