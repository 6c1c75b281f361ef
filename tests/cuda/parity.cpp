// The CUDA back end against the CPU's, array by array and bit by bit. It needs no test framework,
// so that it builds on a machine without a network. With --brief it suits compute-sanitizer.
#include <fibril/fibril.h>

#include <iostream>
#include <random>

#include "backend/cpu/simd/values.h"
#include "backend/cuda/runtime.h"
#include "core/shape.h"
#include "core/tensor.h"
#include "core/text.h"
#include "core/tuning.h"

namespace fibril {
namespace {

Array on(Device device, const Array& array) {
  return !array || array.device() == device ? array : cuda::copy_to(device, array);
}

std::string bytes_of(const Array& array) {
  if (!array) return "none";
  const Array host = on(Device::cpu, array);
  return cat(host.dtype(), std::string_view(static_cast<const char*>(host.data()), host.nbytes()));
}

std::string bytes_of(const Tensor& tensor) {
  std::string bytes = cat(tensor.shape(), tensor.format(), tensor.nnz(), tensor.fill_value());
  for (const auto& [positions, coordinates] : TensorState::of(tensor).levels()) {
    bytes += bytes_of(positions) + bytes_of(coordinates);
  }
  for (const Array& axis : tensor.coords()) bytes += bytes_of(on(Device::cpu, axis));
  return bytes + bytes_of(tensor.storage().values()) + bytes_of(tensor.data());
}

class Parity {
 public:
  int report() const {
    std::cout << checks_ - failures_ << " of " << checks_ << " checks passed\n";
    return failures_ == 0 ? 0 : 1;
  }

  /// Entries that repeat, in any order, with values whose sums depend on that order.
  void check_operations(const Shape& shape, const Shape& other, std::int64_t count) {
    const Dtype dtype = any_of(Dtype::complex128);
    const Format format = format_for(shape);
    const Scalar fill = random_() % 2 == 0 ? 0 : 1;
    const Duplicates rule = random_() % 2 == 0 ? Duplicates::sum : any_of(Duplicates::mean);
    const std::vector<Array> coords = coordinates(shape, count);
    const Array values = numbers(random_() % 2 == 0 ? dtype : any_of(Dtype::complex128), count);
    context_ = cat(shape, " as ", format, ", ", count, " entries of ", dtype);
    const auto build = [&](Device device, Duplicates duplicates) {
      std::vector<Array> axes = coords;
      for (Array& axis : axes) axis = on(device, axis);
      return from_coords({axes.begin(), axes.end()}, on(device, values), shape,
                         {format, dtype, duplicates, fill});
    };
    compare("from_coords", [&](Device device) { return build(device, rule); });

    const Tensor tensor = build(Device::cpu, Duplicates::last);
    const Tensor copy = to_device(tensor, Device::cuda);
    check_rebuilding(tensor, format_for(shape));
    const auto check = [&](std::string_view name, auto operation) {
      compare(name,
              [&](Device device) { return operation(device == Device::cpu ? tensor : copy); });
    };
    const Format same_rank = format_for(shape);
    const ReshapeOptions reshaping{any_of(Order::column_major), format_for(other)};
    Axes axes = all_axes(tensor.ndim());
    std::ranges::shuffle(axes, random_);
    check("reshape", [&](const Tensor& t) { return reshape(t, other, reshaping); });
    check("transpose", [&](const Tensor& t) { return transpose(t, axes, {same_rank}); });
    check("asformat", [&](const Tensor& t) { return asformat(t, same_rank); });
    check("prune", [&](const Tensor& t) { return prune(t); });
    check("unfold", [&](const Tensor& t) { return unfold(t, -1); });
    if (!is_small(shape)) return;
    check("to_dense", [&](const Tensor& t) { return to_dense(t); });
    const FromDenseOptions options{same_rank, any_of(Dtype::complex128), fill, reshaping.order};
    check("from_dense", [&](const Tensor& t) { return from_dense(to_dense(t), shape, options); });
  }

  /// A scatter that forgets its block's offset, or sizes its grid by rows, loses the later slices.
  void check_volume() {
    const Tensor volume = random({250, 250, 60}, 300'000, {.dtype = Dtype::float32});
    context_ = "the volume";
    compare("to_dense", [&](Device device) { return to_dense(to_device(volume, device)); });
  }

  void check_bad_input() {
    context_ = "bad input";
    for (const std::int64_t stray : {-1L, 40L, 1L << 32}) {
      std::vector<std::int64_t> both(2000, 7);
      both[1500] = both[1700] = stray;
      compare("coordinates", [&](Device device) {
        const Array held = on(device, cpu::cast_array(both, Dtype::int64));
        const ArrayView every_other(Dtype::int64, held.address(), 1000, 2, device);
        return from_coords({every_other}, every_other, {40});
      });
      compare("bounding_shape", [&](Device device) {
        const Array held = on(device, cpu::cast_array(both, Dtype::int64));
        return to_device(zeros(bounding_shape({held})), device);
      });
    }
    const Tensor huge = to_device(random({1L << 30, 1L << 30}, 5), Device::cuda);
    expect_refusal<std::bad_alloc>("bytes", [&] { to_dense(huge); });
    expect_refusal<std::overflow_error>("crdWidth", [&] { asformat(huge, "coo, crdWidth = 16"); });
    for (const Tensor& tensor : {huge, to_device(zeros({2, 2}), Device::cuda)}) {
      expect_refusal<std::invalid_argument>("sum: this runs on the CPU", [&] { sum(tensor); });
      expect_refusal<std::invalid_argument>("CPU", [&] { tensor + tensor; });
      expect_refusal<std::invalid_argument>("CPU", [&] { matmul(tensor, tensor); });
      expect_refusal<std::invalid_argument>("CPU", [&] { at(tensor, {0, 0}); });
      expect_refusal<std::invalid_argument>("CPU", [&] { write("never.fib", tensor); });
    }
  }

 private:
  /// Entries that come in some order already, and at the stored widths, are read where they lie.
  /// The result must not change when they do.
  void check_rebuilding(const Tensor& tensor, const Format& format) {
    compare("rebuilding", [&](Device device) {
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

  template <class Enum>
  Enum any_of(Enum last) {
    return static_cast<Enum>(random_() % (static_cast<unsigned>(last) + 1));
  }

  static bool is_small(const Shape& shape) { return Natural::product(shape) < Natural(1 << 20); }

  Format format_for(const Shape& shape) {
    std::vector<std::string> choices{"coo", "csf", "coo, posWidth = 64, crdWidth = 64"};
    if (shape.size() == 3) {
      choices.emplace_back(
          "(i, j, k) -> (k : compressed, i : compressed(nonunique), j : singleton)");
    }
    if (is_small(shape) && shape.size() == 2) {
      choices = joined(choices, {"csr", "csc", "dcsc", "bsr(2,3)", "bsc(4,4)", "dense",
                                 "dense,loose_compressed", "csr, crdWidth = 16"});
    } else if (is_small(shape) && shape.size() == 3) {
      choices = joined(choices, {"dense,dense,compressed", "compressed,dense,compressed",
                                 "compressed(nonunique),singleton,dense", "dense"});
    }
    return choices[random_() % choices.size()];
  }

  std::vector<Array> coordinates(const Shape& shape, std::int64_t count) {
    std::vector<std::vector<std::int64_t>> axes(shape.size());
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint64_t repeated = i > 0 && random_() % 4 == 0 ? 1 + (random_() % i) : 0;
      for (std::size_t a = 0; a < shape.size(); ++a) {
        axes[a].push_back(repeated > 0 ? axes[a][repeated - 1]
                                       : static_cast<std::int64_t>(random_() % shape[a]));
      }
    }
    std::vector<Array> arrays;
    for (const auto& axis : axes) {
      arrays.push_back(cpu::cast_array(axis, is_small(shape) ? Dtype::uint32 : Dtype::int64));
    }
    return arrays;
  }

  Array numbers(Dtype dtype, std::int64_t count) {
    const auto number = [&] {
      return random_() % 8 == 0 ? 0 : static_cast<double>(random_() % 100'000) / 7001;
    };
    std::vector<std::complex<double>> values(count);
    for (auto& value : values) value = {number(), number()};
    return cpu::cast_array(values, dtype);
  }

  /// Both devices must give the same bits, or the same error.
  template <class Operation>
  void compare(std::string_view name, Operation operation) {
    const auto outcome = [&](Device device) -> std::string {
      try {
        const auto result = operation(device);
        return result.device() == device ? bytes_of(result) : cat("on the wrong device", random_());
      } catch (const std::logic_error& error) {
        return error.what();
      } catch (const std::overflow_error& error) {
        return error.what();
      }
    };
    record(outcome(Device::cpu) == outcome(Device::cuda), name);
  }

  template <class Error, class Call>
  void expect_refusal(std::string_view words, Call call) {
    std::string message;
    try {
      call();
    } catch (const Error& error) {
      message = error.what();
    }
    record(message.find(words) != std::string::npos, cat("a refusal with '", words, "'"));
  }

  void record(bool passed, std::string_view name) {
    ++checks_;
    if (passed) return;
    ++failures_;
    std::cout << "FAILED: " << name << " on " << context_ << '\n';
  }

  std::mt19937_64 random_;
  std::string context_;
  int checks_ = 0;
  int failures_ = 0;
};

int run_parity(bool brief) {
  if (const auto reason = cuda::why_unavailable()) {
    std::cout << *reason << '\n';
    return 1;
  }
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{}, {1, 1}},
      {{301, 350}, {50, 7, 301}},
      {{45, 1, 77}, {63, 55}},
      {{21, 33, 10}, {6930}},
      {{4'000'000, 1000}, {1000, 4'000'000}},
      {{1L << 40, 3, 1L << 39}, {1L << 41, 3L << 38}},
      {{1L << 62, 5L << 50, 1L << 61}, {1L << 55, 1L << 60, 5L << 58}},
  };
  Parity parity;
  for (const std::int64_t count : {0, 1, 255, 256, 257, 1023, 1024, 1025, 65'535, 65'536, 65'537}) {
    for (int round = 0; round < (brief || count > 2000 ? 1 : 8); ++round) {
      tuning.grid_blocks = (count + round) % 2 == 0 ? 3 : Tuning{}.grid_blocks;
      tuning.dense_tile = (count + round) % 3 == 0 ? 100 : Tuning{}.dense_tile;
      for (const auto& [shape, other] : shapes) parity.check_operations(shape, other, count);
    }
  }
  parity.check_volume();
  parity.check_bad_input();
  return parity.report();
}

}  // namespace
}  // namespace fibril

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  return fibril::run_parity(count > 1 && std::string_view(arguments[1]) == "--brief");
}
