#include "parity.h"

#include <iostream>
#include <limits>

#include "backend/arrays.h"
#include "core/shape.h"
#include "cuda/backend.h"

namespace fibril::parity {

Array on(Device device, const Array& array) {
  if (!array || array.device() == device) return array;
  return device == Device::cpu ? cuda::download(array) : cuda::upload(array);
}

std::string bytes_of(const Array& array) {
  if (!array) return "none";
  const Array host = on(Device::cpu, array);
  const Dtype part = real_dtype(host.dtype());
  const int width = itemsize(part);
  std::string bytes(static_cast<const char*>(host.data()), host.nbytes());
  for (std::size_t at = 0; is_inexact(part) && at < bytes.size(); at += width) {
    const Scalar value(part, &bytes[at]);
    if (is_nan(cast_scalar(value, Dtype::float64).as<double>()))
      bytes.replace(at, width, width, 'N');
  }
  return cat(host.dtype(), bytes);
}

std::string bytes_of(const Tensor& tensor) {
  const Scalar& fill = tensor.fill_value();
  std::string bytes = cat(tensor.shape(), tensor.format(), tensor.nnz(),
                          bytes_of(borrow({fill.dtype(), fill.data(), 1})));
  for (const auto& [positions, coordinates] : TensorState::of(tensor).levels()) {
    bytes += bytes_of(positions) + bytes_of(coordinates);
  }
  for (const Array& axis : tensor.coords()) bytes += bytes_of(axis);
  for (Array values : {tensor.storage().values(), tensor.data()}) {
    // The CPU may leave a -0.0 in a block where the GPU puts the fill. Adding 0 takes its sign off.
    if (layout_of(tensor).is_blocked() && is_inexact(values.dtype())) {
      const backend::BinaryKernel add(Binary::add, values.dtype(), values.dtype());
      values = add(on(Device::cpu, values), Buffer::zeroed(values.dtype(), 1).array());
    }
    bytes += bytes_of(values);
  }
  return bytes;
}

bool are_close(const Tensor& found, const Tensor& wanted) {
  const Dtype dtype = wanted.dtype();
  if (!is_inexact(dtype)) return bytes_of(found) == bytes_of(wanted);
  const int width = itemsize(real_dtype(dtype));
  const double rtol = width == 8 ? 1e-10 : width == 4 ? 3e-7 : 1e-2;
  const Dtype wide = is_complex(dtype) ? Dtype::complex128 : Dtype::float64;
  // The cells are about 1, so a sum that cancels may be off by a little that is not relative.
  return found.dtype() == dtype && found.shape() == wanted.shape() &&
         found.format() == wanted.format() &&
         allclose(astype(found, wide), astype(wanted, wide),
                  {.rtol = rtol, .atol = 1e-11, .equal_nan = true});
}

bool is_small(const Shape& shape) { return Natural::product(shape) < Natural(1 << 20); }

int Parity::report() const {
  std::cout << checks_ - failures_ << " of " << checks_ << " checks passed, " << errors_
            << " of them by giving the same error; the GPU refused " << refusals_ << " others\n";
  return failures_ == 0 ? 0 : 1;
}

void Parity::record(bool passed, std::string_view name) {
  ++checks_;
  if (passed) return;
  ++failures_;
  std::cout << "FAILED: " << name << " on " << context << '\n';
}

void Parity::compare_outcomes(std::string_view name,
                              const std::function<std::string(Device)>& outcome) {
  std::array<std::string, 2> results;
  std::array<std::string, 2> errors;
  for (const int side : {0, 1}) {
    try {
      results[side] = outcome(side == 0 ? Device::cpu : Device::cuda);
    } catch (const std::logic_error& error) {
      errors[side] = error.what();
    } catch (const std::overflow_error& error) {
      errors[side] = error.what();
    }
  }
  if (may_refuse && errors[1].find("runs on the CPU only") != std::string::npos) {
    ++refusals_;
    return;
  }
  errors_ += !errors[0].empty() && errors[0] == errors[1] ? 1 : 0;
  record(results[0] == results[1] && errors[0] == errors[1], cat(name, " ", errors[0], errors[1]));
}

Format Parity::format_for(const Shape& shape) {
  std::vector<std::string> choices{"coo", "csf", "coo, posWidth = 64, crdWidth = 64"};
  if (shape.size() == 3) {
    choices.emplace_back("(i, j, k) -> (k : compressed, i : compressed(nonunique), j : singleton)");
  }
  if (is_small(shape) && shape.size() == 2) {
    choices = joined(choices, {"csr", "csc", "dcsc", "bsr(2,3)", "bsc(4,4)", "dense",
                               "dense,loose_compressed", "csr, crdWidth = 16"});
  } else if (is_small(shape) && shape.size() == 3) {
    choices = joined(choices, {"dense,dense,compressed", "compressed,dense,compressed",
                               "compressed(nonunique),singleton,dense", "dense"});
  }
  return one_of(choices);
}

std::vector<Array> Parity::coordinates(const Shape& shape, std::int64_t count) {
  std::vector<std::vector<std::int64_t>> axes(shape.size());
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint64_t repeated = i > 0 && engine() % 4 == 0 ? 1 + (engine() % i) : 0;
    for (std::size_t a = 0; a < shape.size(); ++a) {
      axes[a].push_back(repeated > 0 ? axes[a][repeated - 1]
                                     : static_cast<std::int64_t>(engine() % shape[a]));
    }
  }
  std::vector<Array> arrays;
  for (const auto& axis : axes) {
    arrays.push_back(cpu::cast_array(axis, is_small(shape) ? Dtype::uint32 : Dtype::int64));
  }
  return arrays;
}

Array Parity::numbers(Dtype dtype, std::int64_t count) {
  const auto number = [&] {
    return draw(8) == 0 ? 0 : static_cast<double>(draw(100'000) - 30'000) / 7001;
  };
  std::vector<std::complex<double>> values(count);
  for (auto& value : values) value = {number(), number()};
  return cpu::cast_array(values, dtype);
}

}  // namespace fibril::parity

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  using namespace fibril::parity;
  if (const auto reason = fibril::cuda::why_unavailable()) {
    std::cout << *reason << '\n';
    return 1;
  }
  const bool brief = count > 1 && std::string_view(arguments[1]) == "--brief";
  Parity parity;
  check_round_trips(parity);
  check_computing(parity, brief);
  check_layouts(parity, brief);
  return parity.report();
}
