// MLIR's explicitVal and implicitVal: what a format says that a tensor's values are.
#pragma once

#include <fibril/array.h>
#include <fibril/format.h>
#include <fibril/scalar.h>

#include <optional>
#include <string>

#include "core/format_tokens.h"

namespace fibril {

/// The pinned values are checked when a tensor is made in the format. They are then removed from
/// the tensor's own format, so that no result inherits them.
struct detail::ValuePins {
  std::optional<Scalar> stored;
  std::optional<Scalar> fill;

  /// The format's pinned values, or null if it has none.
  static const ValuePins* of(const Format& format) { return format.value_pins_.get(); }

  /// The format with these pinned values in place of its own.
  [[gnu::visibility("hidden")]] Format put_on(Format format) const;

  /// The text that is appended to a format's spelling, such as ", explicitVal = 1".
  [[gnu::visibility("hidden")]] std::string to_string() const;

  /// Throws unless the values and the fill match the pinned values. With `is_padded`, a slot may
  /// hold the fill instead.
  [[gnu::visibility("hidden")]] void check(const Array& slots, const Scalar& actual_fill,
                                           bool is_padded) const;
};

using detail::ValuePins;

/// `1.0 : f32`, `true` or `#complex.number<:f32 1.0, 0.0>`
Scalar parse_pinned_value(FormatTokens& tokens);

}  // namespace fibril
