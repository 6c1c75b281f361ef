// Building, reshaping, converting and densifying.
#include "backend/arrays.h"
#include "core/shape.h"
#include "cuda/runtime.h"
#include "parity.h"

namespace fibril::parity {
namespace {

/// Entries that come in some order already, and at the stored widths, are read where they lie.
/// The result must not change when they do.
void check_rebuilding(Parity& parity, const Tensor& tensor, const Format& format) {
  parity.compare("rebuilding", [&](Device device) {
    const Tensor own = to_device(to_device(tensor, Device::cuda), device);
    const std::vector<Array> axes = own.coords();
    const Array values = own.data();
    Tensor rebuilt = from_coords({axes.begin(), axes.end()}, values, tensor.shape(), {format});
    if (device == Device::cuda) {
      for (const Array& given : joined(axes, {values})) cuda::clear(given);
    }
    return rebuilt;
  });
}

/// Entries that repeat, in any order, with values whose sums depend on that order.
void check_operations(Parity& parity, const Shape& shape, const Shape& other, std::int64_t count) {
  const Dtype dtype = parity.any_of(Dtype::complex128);
  const Format format = parity.format_for(shape);
  const Scalar fill = parity.draw(2) == 0 ? 0 : 1;
  const Duplicates rule = parity.draw(2) == 0 ? Duplicates::sum : parity.any_of(Duplicates::mean);
  const std::vector<Array> coords = parity.coordinates(shape, count);
  const Array values =
      parity.numbers(parity.draw(2) == 0 ? dtype : parity.any_of(Dtype::complex128), count);
  parity.context = cat(shape, " as ", format, ", ", count, " entries of ", dtype);
  const auto build = [&](Device device, Duplicates duplicates) {
    std::vector<Array> axes = coords;
    for (Array& axis : axes) axis = on(device, axis);
    return from_coords({axes.begin(), axes.end()}, on(device, values), shape,
                       {format, dtype, duplicates, fill});
  };
  parity.compare("from_coords", [&](Device device) { return build(device, rule); });

  const Tensor tensor = build(Device::cpu, Duplicates::last);
  const Tensor copy = to_device(tensor, Device::cuda);
  check_rebuilding(parity, tensor, parity.format_for(shape));
  const auto check = [&](std::string_view name, auto operation) {
    parity.compare(name,
                   [&](Device device) { return operation(device == Device::cpu ? tensor : copy); });
  };
  const Format same_rank = parity.format_for(shape);
  const ReshapeOptions reshaping{parity.any_of(Order::column_major), parity.format_for(other)};
  Axes axes = all_axes(tensor.ndim());
  std::ranges::shuffle(axes, parity.engine);
  check("reshape", [&](const Tensor& t) { return reshape(t, other, reshaping); });
  check("transpose", [&](const Tensor& t) { return transpose(t, axes, {same_rank}); });
  check("asformat", [&](const Tensor& t) { return asformat(t, same_rank); });
  check("prune", [&](const Tensor& t) { return prune(t); });
  check("unfold", [&](const Tensor& t) { return unfold(t, -1); });
  if (!is_small(shape)) return;
  check("to_dense", [&](const Tensor& t) { return to_dense(t); });
  const FromDenseOptions options{same_rank, parity.any_of(Dtype::complex128), fill,
                                 reshaping.order};
  check("from_dense", [&](const Tensor& t) { return from_dense(to_dense(t), shape, options); });
}

/// A scatter that forgets its block's offset, or sizes its grid by rows, loses the later slices.
void check_volume(Parity& parity) {
  const Tensor volume = random({250, 250, 60}, 300'000, {.dtype = Dtype::float32});
  parity.context = "the volume";
  parity.compare("to_dense", [&](Device device) { return to_dense(to_device(volume, device)); });
}

void check_bad_input(Parity& parity) {
  parity.context = "bad input";
  for (const std::int64_t stray : {-1L, 40L, 1L << 32}) {
    std::vector<std::int64_t> both(2000, 7);
    both[1500] = both[1700] = stray;
    parity.compare("coordinates", [&](Device device) {
      const Array held = on(device, backend::cast_array(both, Dtype::int64));
      const ArrayView every_other(Dtype::int64, held.address(), 1000, 2, device);
      return from_coords({every_other}, every_other, {40});
    });
    parity.compare("bounding_shape", [&](Device device) {
      const Array held = on(device, backend::cast_array(both, Dtype::int64));
      return to_device(zeros(bounding_shape({held})), device);
    });
  }
  const Tensor huge = to_device(random({1L << 30, 1L << 30}, 5), Device::cuda);
  parity.expect_refusal<std::bad_alloc>("bytes", [&] { to_dense(huge); });
  parity.expect_refusal<std::overflow_error>("crdWidth",
                                             [&] { asformat(huge, "coo, crdWidth = 16"); });
  for (const Tensor& tensor : {huge, to_device(zeros({2, 2}), Device::cuda)}) {
    using Invalid = std::invalid_argument;
    parity.expect_refusal<Invalid>("sort: this runs on the CPU", [&] { sort(tensor); });
    parity.expect_refusal<Invalid>("two sparse tensors", [&] { matmul(tensor, tensor); });
    parity.expect_refusal<Invalid>("CPU", [&] { write("never.fib", tensor); });
    parity.expect_refusal<Invalid>("one device", [&] { tensor + to_device(tensor, Device::cpu); });
  }
}

/// A matrix's raw arrays: as they should be, unsorted and repeated, and wrong in each way.
void check_raw_levels(Parity& parity) {
  parity.context = "raw levels";
  using Indices = std::vector<std::int64_t>;
  const auto assembled = [](Device device, const Indices& starts, const Indices& columns) {
    const auto moved = [=](const Indices& list) {
      return on(device, backend::cast_array(list, Dtype::int64));
    };
    const Array positions = moved(starts);
    const Array coordinates = moved(columns);
    return assemble({3, 5}, "csr", {{}, {positions, coordinates}}, moved({1, 2, 3, 4}));
  };
  for (const Indices& columns : {Indices{0, 2, 4, 1}, {4, 0, 4, 1}, {0, 5, 4, 1}, {0, 1, 2}}) {
    parity.compare("assemble", [&](Device on) { return assembled(on, {0, 3, 3, 4}, columns); });
  }
  for (const Indices& starts : {Indices{1, 3, 3, 4}, {0, 3, 2, 4}, {0, 3, 3, 3}, {0, -1, 9, 4}}) {
    parity.expect_refusal<std::invalid_argument>(
        "positions of level 1", [&] { assembled(Device::cuda, starts, {0, 2, 4, 1}); });
  }
}

}  // namespace

void check_layouts(Parity& parity, bool brief) {
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{}, {1, 1}},
      {{301, 350}, {50, 7, 301}},
      {{45, 1, 77}, {63, 55}},
      {{21, 33, 10}, {6930}},
      {{4'000'000, 1000}, {1000, 4'000'000}},
      {{1L << 40, 3, 1L << 39}, {1L << 41, 3L << 38}},
      {{1L << 62, 5L << 50, 1L << 61}, {1L << 55, 1L << 60, 5L << 58}},
  };
  for (const std::int64_t count : {0, 1, 255, 256, 257, 1023, 1024, 1025, 65'535, 65'536, 65'537}) {
    for (int round = 0; round < (brief || count > 2000 ? 1 : 8); ++round) {
      tuning.grid_blocks = (count + round) % 2 == 0 ? 3 : Tuning{}.grid_blocks;
      tuning.dense_tile = (count + round) % 3 == 0 ? 100 : Tuning{}.dense_tile;
      for (const auto& [shape, other] : shapes) check_operations(parity, shape, other, count);
    }
  }
  tuning = {};
  check_volume(parity);
  check_bad_input(parity);
  check_raw_levels(parity);
}

}  // namespace fibril::parity
