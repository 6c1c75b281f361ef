#include "cpu/kernels/product_size.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/interrupt.h"
#include "core/memory.h"
#include "core/text.h"
#include "cpu/layout/entries/random.h"

namespace fibril::cpu {

void require_room_for_product(std::int64_t rows, double most_entries, int entry_bytes,
                              FunctionRef<std::int64_t(std::int64_t)> count_row) {
  constexpr std::int64_t most_samples = 1024;
  // The longest sampled rows are ignored, since a few outliers would inflate the estimate.
  constexpr std::int64_t set_aside = 16;
  constexpr std::int64_t quickly_counted = std::int64_t{1} << 28;
  const std::int64_t samples = std::min(rows / 16, most_samples);
  const auto harmless = static_cast<double>(std::min(quickly_counted, tuning.memory_limit / 32));
  if (samples <= set_aside || most_entries <= harmless) return;

  std::vector<std::int64_t> lengths;
  const Array chosen = random_distinct(0, rows, samples);
  for (const std::int64_t row : chosen.as<std::int64_t>()) {
    Interruption::poll();
    lengths.push_back(count_row(row));
  }
  std::ranges::sort(lengths);
  const std::int64_t counted = std::reduce(lengths.begin(), lengths.end() - set_aside);
  const Natural entries = Natural(counted) * (rows / samples * 3 / 4);
  require_memory(entries * entry_bytes, cat("a product of over ", entries, " entries"),
                 "multiply a few rows at a time, or give a mask of the cells that are wanted");
}

}  // namespace fibril::cpu
