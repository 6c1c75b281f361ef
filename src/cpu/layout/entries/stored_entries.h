// The read stage, for a tensor's levels.
#pragma once

#include <optional>
#include <span>

#include "core/tensor.h"
#include "cpu/layout/entries/entries.h"
#include "cpu/layout/entries/selection.h"

namespace fibril::cpu {

/// What level arrays store, in storage order, with a column for each level.
class StoredEntries final : public Entries {
 public:
  /// Every slot, inside the shape or not. Given only the first few levels, the entries are the
  /// nodes of the last of them, and have no values.
  StoredEntries(const Layout& layout, std::span<const LevelArrays> levels, const Array& values);

  /// The slots that are inside the shape and pass the filter. Windows are first looked for in the
  /// levels, so that only the slots that they may hold are read.
  static StoredEntries inside(const Layout& layout, std::span<const LevelArrays> levels,
                              const Array& values, const Filter& filter = {});
  static StoredEntries of(const Tensor& tensor, const Filter& filter = {});

  std::unique_ptr<Reader> reader() const override;
  Array shared_column(int column) const override;
  Array shared_values() const override { return is_whole() ? values_ : Array(); }

  /// The inverse of `collect_values`, for entries that leave out some slots: writes each one's
  /// value into its slot of `to`.
  void spread(const Array& values, const Buffer& to) const;

 private:
  class LevelReader;

  StoredEntries(const Layout& layout, std::span<const LevelArrays> levels, Array values,
                Range slots, std::optional<Selection> selection);

  bool is_whole() const { return !values_ || size() == values_.size(); }

  const Layout& layout_;
  std::span<const LevelArrays> levels_;
  Array values_;
  std::int64_t first_;
  std::optional<Selection> selection_;
};

}  // namespace fibril::cpu
