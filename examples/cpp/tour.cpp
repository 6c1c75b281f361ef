// The first examples of docs/cpp.md.
#include <fibril/fibril.h>

#include <filesystem>
#include <iostream>
#include <span>
#include <vector>

namespace {

void look(const fibril::Tensor& a) {
  const auto corner = fibril::at(a, {2, 3}).as<double>();  // 6, the sum of two entries
  const fibril::Array data = a.data();
  const std::span<const double> stored = data.as<double>();  // 1, 3, 6, for as long as data lives
  std::cout << "corner " << corner << ", " << stored.size() << " entries\n";
}

void compute(const fibril::Tensor& a) {
  const fibril::Tensor shares = a / fibril::sum(a, {.axes = fibril::Axes{1}, .keepdims = true});
  const fibril::Tensor squares = fibril::map<double>(a, [](double x) { return x * x; });
  const fibril::Tensor gram = fibril::einsum("ik,jk->ij", {a, a});
  const fibril::Tensor odd =
      fibril::index(a, {fibril::Slice{}, fibril::Slice{.start = 1, .step = 2}});
  const auto total = fibril::at(fibril::sum(squares), {}).as<double>();  // 46
  std::cout << "share " << fibril::at(shares, {0, 2}).to_string() << ", total " << total << ", "
            << gram.nnz() << " in gram, " << odd.nnz() << " in odd\n";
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
