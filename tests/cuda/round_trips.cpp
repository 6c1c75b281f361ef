// How often each operation waits for the GPU before its end. docs/gpu.md has the same table.
#include "backend/arrays.h"
#include "cuda/runtime.h"
#include "parity.h"

namespace fibril::parity {

void check_round_trips(Parity& parity) {
  parity.context = "round trips";
  const auto expect = [&](std::int64_t trips, std::string_view name, auto call) {
    const std::int64_t before = cuda::round_trips;
    call();
    const std::int64_t made = cuda::round_trips - before;
    parity.record(made == trips, cat(name, " with ", made, ", not ", trips, ","));
  };
  const auto on_gpu = [](const Shape& shape, std::int64_t count, const Format& format) {
    const auto seed = static_cast<std::uint64_t>(count);
    return to_device(random(shape, count, {.seed = seed, .format = format}), Device::cuda);
  };
  const Tensor a = on_gpu({50, 50}, 900, "csr");
  const Tensor b = on_gpu({50, 50}, 800, "csr");
  const Tensor cube = on_gpu({50, 50, 50}, 900, "coo");
  const Tensor x = on_gpu({50, 8}, 400, "dense");
  const Array rows = on(Device::cuda, parity.coordinates({50}, 300)[0]);
  const Array host_rows = on(Device::cpu, rows);
  const Array values = on(Device::cuda, parity.numbers(Dtype::float64, 300));
  const Array cells = to_dense(a);

  expect(0, "reshape", [&] { reshape(cube, {2500, 50}, {.format = "csr"}); });
  expect(0, "transpose", [&] { transpose(cube, {2, 0, 1}, {"coo"}); });
  expect(0, "to_dense", [&] { to_dense(a); });
  expect(0, "astype", [&] { astype(a, Dtype::float32); });
  expect(0, "SpMM", [&] { matmul(a, x, {"dense"}); });
  expect(0, "transposed SpMM", [&] { matmul(transpose(a), x, {"dense"}); });
  expect(0, "SDDMM", [&] { einsum("ir,jr->ij", {x, x}, {.mask = a}); });
  expect(0, "MTTKRP", [&] { einsum("ijk,ir,kr->jr", {cube, x, x}, {"dense"}); });
  expect(0, "softmax", [&] { softmax(a, 1); });
  expect(1, "softmax across", [&] { softmax(a, 0); });
  expect(1, "to CSF", [&] { asformat(cube, "csf"); });
  expect(1, "from_dense", [&] { from_dense(cells, {50, 50}); });
  expect(1, "a + b", [&] { a + b; });
  expect(1, "2 * a", [&] { 2 * a; });
  expect(1, "a slice", [&] { index(a, {Slice{5, 20}, Slice{0, 50, 2}}); });
  expect(2, "concatenate", [&] { concatenate({a, b}, 1); });
  expect(3, "take", [&] { take(a, host_rows, 0); });
  expect(3, "take by an array on the GPU", [&] { take(a, rows, 0); });
  expect(2, "sum", [&] { sum(a, {Axes{0}}); });
  expect(2, "from_coords", [&] { from_coords({rows, rows}, values, {50, 50}, {"csr"}); });
  const Tensor totals = sum(a, {Axes{1}, true});
  expect(4, "a / its rows' sums", [&] { a / totals; });
}

}  // namespace fibril::parity
