// Reshapes a matrix whose flat index does not fit 32 bits, straight into CSR.
#include <fibril/fibril.h>

#include <iostream>
#include <vector>

int main() {
  const std::vector rows{3'999'999, 0};
  const std::vector columns{999, 7};
  const std::vector values{1.5, 2.5};
  const fibril::Tensor tall = fibril::from_coords({rows, columns}, values, {4'000'000, 1000});

  std::cout << fibril::plan(tall, {1000, -1}, {.format = "csr"}).description << '\n';
  const fibril::Tensor wide = fibril::reshape(tall, {1000, -1}, {.format = "csr"});
  wide.for_each<double>([](auto cell, double value) {
    std::cout << '(' << cell[0] << ", " << cell[1] << ") = " << value << '\n';
  });
}
