// Solves -u'' = 1 on (0, 1) with u = 0 at both ends: assembles the matrix of linear finite
// elements, and runs conjugate gradients on it.
#include <fibril/fibril.h>

#include <iostream>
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

}  // namespace

int main() {
  constexpr int nodes = 999;
  constexpr double spacing = 1.0 / (nodes + 1);
  const fibril::Tensor a = stiffness_matrix(nodes, spacing);
  const Vector b(nodes, spacing);
  const fibril::linalg::Solution solution = fibril::linalg::cg(a, b, {.rtol = 1e-9});
  if (!solution.has_converged) return 1;
  std::cout << "u(0.5) = " << solution.x.as<double>()[nodes / 2] << '\n';  // Exactly, it is 1/8.
}
