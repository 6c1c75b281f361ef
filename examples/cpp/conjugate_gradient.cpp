// Solves -u'' = 1 on (0, 1) with u = 0 at both ends: assembles the matrix of linear finite
// elements, and runs conjugate gradients on it. The loop allocates nothing.
#include <fibril/fibril.h>

#include <iostream>
#include <numeric>
#include <utility>
#include <vector>

namespace {

using Vector = std::vector<double>;

/// Element e joins the nodes e - 1 and e. Where two elements meet, their entries are summed.
fibril::Tensor stiffness_matrix(int nodes, double spacing) {
  std::vector<int> rows;
  std::vector<int> columns;
  Vector values;
  for (int element = 0; element <= nodes; ++element) {
    for (const int i : {element - 1, element}) {
      for (const int j : {element - 1, element}) {
        if (std::min(i, j) < 0 || std::max(i, j) == nodes) continue;  // The ends are fixed.
        rows.push_back(i);
        columns.push_back(j);
        values.push_back((i == j ? 1 : -1) / spacing);
      }
    }
  }
  return fibril::from_coords({rows, columns}, values, {nodes, nodes}, {.format = "csr"});
}

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector solve(const fibril::Tensor& a, const Vector& b) {
  Vector x(b.size());
  Vector residual = b;
  Vector direction = b;
  Vector product(b.size());
  double error = dot(residual, residual);
  for (const double goal = 1e-20 * error; error > goal;) {
    fibril::multiply_into(a, direction, product);
    const double step = error / dot(direction, product);
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] += step * direction[i];
      residual[i] -= step * product[i];
    }
    const double last_error = std::exchange(error, dot(residual, residual));
    for (std::size_t i = 0; i < x.size(); ++i) {
      direction[i] = residual[i] + (error / last_error * direction[i]);
    }
  }
  return x;
}

}  // namespace

int main() {
  constexpr int nodes = 999;
  constexpr double spacing = 1.0 / (nodes + 1);
  const Vector u = solve(stiffness_matrix(nodes, spacing), Vector(nodes, spacing));
  std::cout << "u(0.5) = " << u[nodes / 2] << '\n';  // Exactly, it is 1/8.
}
