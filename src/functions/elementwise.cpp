#include "functions/elementwise.h"

#include "core/errors.h"

namespace fibril {

Dtype input_dtype(Unary function, Dtype given) {
  if (function == Unary::negative && given == Dtype::bool_) {
    throw InvalidArgument("booleans have no negative; compare with false instead");
  }
  if (function > Unary::log && is_complex(given)) {
    throw InvalidArgument("this is built in for real numbers only, not for ", given);
  }
  return function <= Unary::abs || is_inexact(given) ? given : promote(given, Dtype::float16);
}

BinaryDtypes::BinaryDtypes(Binary function, Dtype left_given, Dtype right_given)
    : function(function) {
  Dtype common = promote(left_given, right_given);
  if (function == Binary::subtract && common == Dtype::bool_) {
    throw WrongType("booleans cannot be subtracted; use not_equal, or cast them");
  }
  if (function == Binary::divide && !is_inexact(common)) common = Dtype::float64;
  const bool compares = function >= Binary::equal;
  left = right = common;
  result = compares ? Dtype::bool_ : common;
  if (compares && is_integer(left_given) && is_integer(right_given) && is_inexact(common)) {
    left = is_unsigned(left_given) ? Dtype::uint64 : Dtype::int64;
    right = is_unsigned(right_given) ? Dtype::uint64 : Dtype::int64;
  }
}

}  // namespace fibril
