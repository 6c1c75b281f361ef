// The first examples of docs/cpp.md.
#include <fibril/fibril.h>

#include <filesystem>
#include <iostream>
#include <span>
#include <vector>

namespace {

void look(const fibril::Tensor& a) {
  const auto corner = a(2, 3).item<double>();  // 6, the sum of two entries
  const auto stored = a.data().as<double>();   // 1, 3, 6, in a span that keeps them alive
  std::cout << "corner " << corner << ", " << stored.size() << " entries\n";
}

void compute(const fibril::Tensor& a) {
  const fibril::Tensor totals = fibril::sum(a, 1, /*keepdims=*/true);
  const fibril::Tensor shares = fibril::divide(a, totals, {.where = fibril::pattern(a)});
  const fibril::Tensor squares = fibril::map<double>(a, [](double x) { return x * x; });
  const fibril::Tensor gram = fibril::einsum("ik,jk->ij", {a, a});
  const fibril::Tensor odd = a(fibril::Slice{}, fibril::Slice{.start = 1, .step = 2});
  const auto total = fibril::sum(squares * (a > 2)).item<double>();  // 45
  std::cout << "share " << shares(0, 2).item<double>() << ", total " << total << ", " << gram.nnz()
            << " in gram, " << odd.nnz() << " in odd\n";
}

void keep(const fibril::Tensor& a) {
  fibril::write("a.mtx.gz", a);
  const fibril::Tensor back =
      fibril::read("a.mtx.gz", {.format = "csc", .dtype = fibril::Dtype::float32});
  std::filesystem::remove("a.mtx.gz");
  std::cout << "read " << back.format().to_string() << '\n';
}

}  // namespace

int main() {
  const std::vector rows{0, 2, 0, 2};
  const std::vector columns{1, 3, 2, 3};
  const std::vector values{1.0, 2.0, 3.0, 4.0};
  const fibril::Tensor a = fibril::from_coords({rows, columns}, values, {3, 4}, {.format = "csr"});
  look(a);
  compute(a);
  keep(a);
}
