// Finding entries by walking down a tensor's levels, which never scans them.
#pragma once

#include <span>

#include "core/tensor.h"
#include "cpu/layout/entries/entries.h"
#include "cpu/layout/entries/selection.h"

namespace fibril::cpu {

/// A range of slots that includes every slot within the windows. The levels must store at least one
/// slot.
Range find_slots(const Layout& layout, std::span<const LevelArrays> levels,
                 std::span<const Window> windows);

/// For each probe, the slots below the node that it names.
class Subtrees {
 public:
  /// `probes` has a column for each of the first few levels of `table`.
  Subtrees(const Tensor& table, const Entries& probes);

  std::span<const Range> slots() const {
    return {ends_.data<Range>(), static_cast<std::size_t>(ends_.size() / 2)};
  }

 private:
  Buffer ends_;
};

/// Every pair of a probe and a slot in its fiber, in order. Both arrays are int64.
struct Matches {
  Array probes;
  Array slots;
};

Matches list_matches(const Subtrees& fibers);

/// The tensor's value at each of the cells. `cells` has a column for each axis, and may have extra
/// leading columns, along which the tensor is broadcast.
Array values_at(const Tensor& tensor, const Entries& cells);

}  // namespace fibril::cpu
