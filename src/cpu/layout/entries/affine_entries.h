// Shifting, stretching and mirroring coordinates.
#pragma once

#include <span>
#include <vector>

#include "cpu/layout/entries/entries.h"
#include "plan/region.h"

namespace fibril::cpu {

/// The source's entries in the same order, with a map applied to each column.
class AffineEntries final : public Entries {
 public:
  AffineEntries(const Entries& source, std::vector<Affine> maps);

  std::unique_ptr<Reader> reader() const override;
  Array shared_column(int column) const override;
  Array shared_values() const override { return source_.shared_values(); }

 private:
  class AffineReader;

  bool leaves_alone(int column) const;

  const Entries& source_;
  std::vector<Affine> maps_;
};

}  // namespace fibril::cpu
