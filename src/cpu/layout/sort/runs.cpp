#include "cpu/layout/sort/runs.h"

#include "core/listing.h"

namespace fibril::cpu {

std::optional<std::int64_t> combine_runs(Dtype dtype, const void* values,
                                         std::span<const std::int64_t> starts, Duplicates rule,
                                         void* to) {
  return visit_dtype(dtype, [&]<class T>() -> std::optional<std::int64_t> {
    for (std::int64_t r = 0; r + 1 < std::ssize(starts); ++r) {
      const T* run = static_cast<const T*>(values) + starts[r];
      const std::int64_t count = starts[r + 1] - starts[r];
      T& result = static_cast<T*>(to)[r];
      result = run[0];
      if (count > 1 && !combine_duplicates(run, count, rule, result)) return r;
    }
    return std::nullopt;
  });
}

}  // namespace fibril::cpu
