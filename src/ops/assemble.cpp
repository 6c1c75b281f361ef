#include <fibril/create.h>

#include "backend/cpu/assemble/pipeline.h"
#include "backend/cpu/assemble/raw_levels.h"
#include "backend/cpu/entries/stored_entries.h"
#include "core/errors.h"

namespace fibril {

Tensor assemble(const Shape& shape, const Format& format, const std::vector<LevelViews>& levels,
                ArrayView values, const AssembleOptions& options) {
  return as_operation("assemble", [&] {
    const Layout layout(shape, format);
    const Scalar fill = options.fill_value.to(values.dtype());
    const Arrays arrays = cpu::adopt_levels(layout, levels, values, options);
    if (cpu::is_canonical(layout, arrays)) return cpu::make_tensor(layout, arrays, fill);
    if (!options.copy) cpu::refuse_to_copy("their coordinates are unsorted or repeated");
    return cpu::build(cpu::StoredEntries::inside(layout, arrays.levels, arrays.values), layout,
                      layout, fill, Duplicates::sum);
  });
}

}  // namespace fibril
