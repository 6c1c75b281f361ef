// Giving each group of a structured level exactly its n slots.
#pragma once

#include <fibril/scalar.h>

#include "core/tensor.h"

namespace fibril::cpu {

/// Turns a compressed last level into the layout's structured one. An underfull group is padded
/// with the fill, at its lowest free coordinates. An overfull one is refused.
void pad_groups(Arrays& arrays, const Layout& layout, const Scalar& fill);

}  // namespace fibril::cpu
