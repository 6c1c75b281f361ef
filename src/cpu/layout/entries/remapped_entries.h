// The remap stage.
#pragma once

#include "cpu/layout/entries/entries.h"
#include "plan/remap.h"

namespace fibril::cpu {

/// The source's entries, in the same order, with a column for each level of the target.
class RemappedEntries final : public Entries {
 public:
  RemappedEntries(const Entries& source, const Remap& remap);

  std::unique_ptr<Reader> reader() const override;
  Array shared_column(int column) const override;
  Array shared_values() const override { return source_.shared_values(); }

 private:
  const Entries& source_;
  const Remap& remap_;
};

}  // namespace fibril::cpu
