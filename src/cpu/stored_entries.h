// The read stage, for a tensor's levels.
#pragma once

#include <optional>
#include <span>

#include "core/tensor.h"
#include "cpu/entries.h"
#include "cpu/selection.h"

namespace fibril::cpu {

/// What level arrays store, in storage order, with a column for each level.
class StoredEntries final : public Entries {
 public:
  /// Every slot, inside the shape or not, or the selected ones. Given only the first few levels,
  /// the entries are the nodes of the last of them, and have no values.
  StoredEntries(const Layout& layout, std::span<const LevelArrays> levels, Array values,
                std::optional<Selection> selection = std::nullopt);

  /// The slots that are inside the shape and pass the filter.
  static StoredEntries inside(const Layout& layout, std::span<const LevelArrays> levels,
                              const Array& values, const Filter& filter = {});
  static StoredEntries of(const Tensor& tensor, const Filter& filter = {});

  std::unique_ptr<Reader> reader() const override;
  Array shared_column(int column) const override;
  Array shared_values() const override { return selection_ ? Array() : values_; }

  /// Writes each entry's value into its slot of `to`: the inverse of `collect_values`.
  void spread(ArrayView values, const Buffer& to) const;

 private:
  class LevelReader;

  const Layout& layout_;
  std::span<const LevelArrays> levels_;
  Array values_;
  std::optional<Selection> selection_;
};

}  // namespace fibril::cpu
