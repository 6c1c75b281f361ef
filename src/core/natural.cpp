#include "core/natural.h"

#include <algorithm>

namespace fibril {

Natural& Natural::operator+=(const Natural& other) {
  UInt128 carry = 0;
  int limb = 0;
  for (; limb < std::max(size_, other.size_) || carry != 0; ++limb) {
    if (limb < size_) carry += limbs_[limb];
    if (limb < other.size_) carry += other.limbs_[limb];
    limbs_[limb] = static_cast<std::uint64_t>(carry);
    carry >>= 64;
  }
  size_ = limb;
  return *this;
}

Natural& Natural::operator-=(const Natural& less) {
  std::uint64_t borrow = 0;
  for (int i = 0; i < size_; ++i) {
    const UInt128 taken = UInt128{i < less.size_ ? less.limbs_[i] : 0} + borrow;
    borrow = limbs_[i] < taken ? 1 : 0;
    limbs_[i] -= static_cast<std::uint64_t>(taken);
  }
  while (size_ > 0 && limbs_[size_ - 1] == 0) --size_;
  return *this;
}

std::string Natural::to_string() const {
  if (size_ == 0) return "0";
  std::string digits;
  for (Natural rest = *this; rest.size_ > 0;) digits += static_cast<char>('0' + rest.divide(10));
  std::ranges::reverse(digits);
  return digits;
}

}  // namespace fibril
