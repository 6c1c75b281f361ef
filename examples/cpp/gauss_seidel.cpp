// Smooths the error of -u'' = 1 on (0, 1) by Gauss-Seidel sweeps over the rows of a CSR matrix.
#include <fibril/fibril.h>

#include <array>
#include <iostream>
#include <vector>

namespace fb = fibril;

namespace {

/// Solves each equation in turn for its own unknown, with the newest values of the others.
void sweep(const fb::CsrView<double>& a, const std::vector<double>& b, std::vector<double>& x) {
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    double residual = b[i];
    double diagonal = 0;
    for (const auto [j, value] : a.row(i)) {
      residual -= value * x[j];
      if (j == i) diagonal = value;
    }
    x[i] += residual / diagonal;
  }
}

}  // namespace

int main() {
  constexpr int n = 15;
  constexpr std::array beside{-1.0};
  constexpr std::array middle{2.0};
  const fb::Tensor a = fb::diags({beside, middle, beside}, {-1, 0, 1}, {n, n}, {.format = "csr"});
  const std::vector b(n, 1.0 / ((n + 1) * (n + 1)));
  std::vector x(n, 0.0);

  const auto rows = fb::csr_view<double>(a);
  const auto residual = [&] {
    return fb::matmul(a, fb::view(x.data(), {n})) - fb::view(b.data(), {n});
  };
  while (fb::norm(residual()).item<double>() > 1e-10) sweep(rows, b, x);
  std::cout << "u(0.5) = " << x[n / 2] << '\n';  // Exactly, it is 1/8.
}
