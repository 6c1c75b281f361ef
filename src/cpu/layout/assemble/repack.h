// Closing the gaps in loose levels.
#pragma once

#include <fibril/create.h>

#include <span>

#include "core/tensor.h"

namespace fibril::cpu {

/// Copies what the segments reach, in the order of their parents, and leaves out all that lies in
/// gaps. `checked` holds the validated positions. The coordinates keep their dtype, unchecked.
Arrays repack(const Layout& layout, std::span<const LevelArrays> checked,
              std::span<const LevelViews> levels, ArrayView values);

}  // namespace fibril::cpu
