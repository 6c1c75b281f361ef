#include "core/value_pins.h"

#include <charconv>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/errors.h"
#include "core/numbers.h"
#include "platform/numbers.h"

namespace fibril {
namespace {

template <class T, class... Base>
std::optional<T> read_all_of(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] =
      platform::from_chars(text.data(), text.data() + text.size(), value, base...);
  const bool is_whole = error == std::errc() && end == text.data() + text.size();
  return is_whole ? std::optional(value) : std::nullopt;
}

std::optional<Dtype> mlir_float_named(std::string_view type) {
  if (type == "f16") return Dtype::float16;
  if (type == "bf16") return Dtype::bfloat16;
  if (type == "f32") return Dtype::float32;
  if (type == "f64") return Dtype::float64;
  return std::nullopt;
}

Scalar number_spelled(std::string_view text, std::string_view type) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  if (const auto whole = read_all_of<std::int64_t>(text)) return *whole;
  if (const auto large = read_all_of<std::uint64_t>(text)) return *large;
  if (const auto real = read_all_of<double>(text)) return *real;
  if (text.starts_with("0x")) {  // A float in hex gives its bits. MLIR prints NaN that way.
    if (const auto bits = read_all_of<std::uint64_t>(text.substr(2), 16)) {
      const std::optional<Dtype> dtype = mlir_float_named(type);
      return dtype ? Scalar(*dtype, &*bits).to(Dtype::float64) : Scalar(*bits);
    }
  }
  throw InvalidArgument("found ", in_quotes(text), ", but expected a number");
}

/// The name of the type that may follow a value.
std::string_view parse_value_type(FormatTokens& tokens) {
  if (!tokens.accept(":")) return {};
  const bool is_pair = tokens.accept("complex");
  if (is_pair) tokens.expect("<");
  if (!tokens.is_at_word()) tokens.fail("a type, such as f32");
  const std::string_view type = tokens.take();
  if (is_pair) tokens.expect(">");
  return type;
}

std::string pin_text(const Scalar& value) {
  if (!is_complex(value.dtype())) return value.to_string();
  const auto number = value.as<std::complex<double>>();
  return cat("#complex.number<:f64 ", Scalar(number.real()), ", ", Scalar(number.imag()), ">");
}

/// The first of the slots that holds neither value, if there is one.
std::optional<Scalar> first_other_than(const Array& slots, const Scalar& one, const Scalar& other) {
  return visit_dtype(slots.dtype(), [&]<class T>() -> std::optional<Scalar> {
    const T a = one.as<T>();
    const T b = other.as<T>();
    for (const T value : slots.as<T>()) {
      if (!is_same_value(value, a) && !is_same_value(value, b)) return value;
    }
    return std::nullopt;
  });
}

}  // namespace

Scalar parse_pinned_value(FormatTokens& tokens) {
  if (!tokens.accept("#")) {
    const std::string_view text = tokens.literal();
    return number_spelled(text, parse_value_type(tokens));
  }
  tokens.expect("complex.number");
  tokens.expect("<");
  const std::string_view type = parse_value_type(tokens);
  const auto part = [&] {
    return number_spelled(tokens.literal(), type).to(Dtype::float64).as<double>();
  };
  const double real = part();
  tokens.expect(",");
  const double imaginary = part();
  tokens.expect(">");
  parse_value_type(tokens);
  return std::complex(real, imaginary);
}

Format ValuePins::put_on(Format format) const {
  format.value_pins_ = stored || fill ? std::make_shared<const ValuePins>(*this) : nullptr;
  return format;
}

std::string ValuePins::to_string() const {
  return cat(stored ? ", explicitVal = " + pin_text(*stored) : "",
             fill ? ", implicitVal = " + pin_text(*fill) : "");
}

void ValuePins::check(const Array& slots, const Scalar& actual_fill, bool is_padded) const {
  const Dtype dtype = actual_fill.dtype();
  if (fill) {
    const Scalar wanted = fill->to(dtype);
    if (first_other_than(borrow({dtype, actual_fill.data(), 1}), wanted, wanted)) {
      throw InvalidArgument("the format has implicitVal = ", *fill, ", but the fill is ",
                            actual_fill, "; give that fill_value, or leave implicitVal out");
    }
  }
  if (!stored) return;
  if (slots.device() != Device::cpu) {
    throw InvalidArgument("explicitVal is checked on the CPU only; leave it out on the GPU");
  }
  const Scalar wanted = stored->to(dtype);
  if (const auto stray = first_other_than(slots, wanted, is_padded ? actual_fill : wanted)) {
    throw InvalidArgument("the format has explicitVal = ", *stored, ", but an entry is ", *stray,
                          "; change the values, or leave explicitVal out");
  }
}

}  // namespace fibril
