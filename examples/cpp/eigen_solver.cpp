// Solves Poisson's equation on a square with Eigen's conjugate gradients, while Fibril multiplies.
#include <fibril/eigen.h>
#include <fibril/fibril.h>

#include <iostream>

int main() try {
  // Second differences along a line, as an Eigen program might already have them.
  constexpr int side = 99;
  constexpr double cells = (side + 1) * (side + 1);
  Eigen::SparseMatrix<double> differences(side, side);
  for (int i = 0; i < side; ++i) {
    differences.insert(i, i) = 2 * cells;
    if (i > 0) differences.insert(i - 1, i) = -cells;
    if (i + 1 < side) differences.insert(i + 1, i) = -cells;
  }
  const fibril::Tensor line = fibril::from_eigen(differences);
  const fibril::Tensor same = fibril::eye(side);
  const fibril::Tensor laplacian =
      fibril::asformat(fibril::kron(line, same) + fibril::kron(same, line), "csr");
  const Eigen::VectorXd b = Eigen::VectorXd::Ones(side * side);

  const fibril::EigenOperator<double> a(laplacian);
  Eigen::ConjugateGradient<fibril::EigenOperator<double>, Eigen::Lower | Eigen::Upper> solver(a);
  const Eigen::VectorXd u = solver.solve(b);

  const double residual = (fibril::to_eigen<double>(laplacian) * u - b).norm() / b.norm();
  std::cout << "u(0.5, 0.5) = " << u[u.size() / 2] << ", with a residual of " << residual << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
