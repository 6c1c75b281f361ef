// The CUDA back end against the CPU's, array by array and bit by bit. It needs no test framework,
// so that it builds on a machine without a network.
#pragma once

#include <fibril/fibril.h>

#include <functional>
#include <random>
#include <string>

#include "core/text.h"

namespace fibril::parity {

Array on(Device device, const Array& array);

/// Everything that a result is made of. All NaNs are alike, since a GPU's have other payloads.
std::string bytes_of(const Array& array);
std::string bytes_of(const Tensor& tensor);

/// Whether two results have one shape, format and dtype, and cells that differ only by rounding.
bool are_close(const Tensor& found, const Tensor& wanted);

/// Draws the inputs, and keeps the score.
class Parity {
 public:
  /// The program's exit status.
  int report() const;
  void record(bool passed, std::string_view name);

  /// Both devices must give the same bits, or the same error.
  template <class Call>
  void compare(std::string_view name, Call call) {
    compare_outcomes(name, [&](Device device) {
      const auto result = call(device);
      return result.device() == device ? bytes_of(result)
                                       : cat("on the wrong device", draw(1L << 60));
    });
  }

  /// For an operation that `call`s on these tensors, once they are on a device.
  template <class Call, class... Tensors>
  void check(std::string_view name, Call call, const Tensors&... tensors) {
    compare(name, [&](Device device) { return call(to_device(tensors, device)...); });
  }

  /// The same for a reduction, whose floats need agree only to within rounding.
  template <class Call>
  void check_rounded(std::string_view name, Call call, const Tensor& tensor) {
    std::optional<Tensor> wanted;
    compare_outcomes(name, [&](Device device) {
      const Tensor result = call(to_device(tensor, device));
      if (device == Device::cpu) wanted = result;
      const bool agrees =
          wanted && result.device() == device && are_close(to_device(result, Device::cpu), *wanted);
      return agrees ? "close" : cat("far ", draw(1L << 60));
    });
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

  /// From 0 to `limit - 1`.
  std::int64_t draw(std::int64_t limit) { return static_cast<std::int64_t>(engine() % limit); }

  template <class Enum>
  Enum any_of(Enum last) {
    return static_cast<Enum>(draw(static_cast<int>(last) + 1));
  }

  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[draw(std::ssize(choices))];
  }

  Format format_for(const Shape& shape);
  /// Some cells repeat.
  std::vector<Array> coordinates(const Shape& shape, std::int64_t count);
  /// Their sums depend on their order.
  Array numbers(Dtype dtype, std::int64_t count);

  std::mt19937_64 engine;
  std::string context;  ///< For the report of a failure.
  /// Whether the inputs are of a kind that docs/gpu.md says the GPU may refuse.
  bool may_refuse = false;

 private:
  void compare_outcomes(std::string_view name, const std::function<std::string(Device)>& outcome);

  int checks_ = 0;
  int failures_ = 0;
  int errors_ = 0;
  int refusals_ = 0;
};

bool is_small(const Shape& shape);

// With `brief`, these suit compute-sanitizer and translated kernels.
void check_layouts(Parity& parity, bool brief);
void check_computing(Parity& parity, bool brief);
void check_round_trips(Parity& parity);

}  // namespace fibril::parity
