#include "core/parallel.h"

#include <fibril/threads.h>

#include <bit>

#include "core/pool.h"

namespace fibril {

int threads_for(std::int64_t count) {
  if (count < 2 * tuning.grain || pool::is_in_task()) return 1;
  return static_cast<int>(std::min<std::int64_t>(count / tuning.grain, get_num_threads()));
}

std::optional<int> private_chunks(std::int64_t entries, std::int64_t rows, std::int64_t row_width) {
  constexpr std::int64_t most = 64;
  const std::int64_t wanted = std::min(ceil_div(entries, tuning.grain), most);
  const std::int64_t affordable = std::min(entries / 4, 4 * entries / row_width) / rows;
  if (affordable < std::min<std::int64_t>(wanted, 2) || wanted == 0) return std::nullopt;
  // Two chunks may cost as much as a sort would. More chunks are used only if their totals are
  // cheap compared with the entries.
  const std::int64_t cheap = std::max<std::int64_t>(entries / rows / 32, 2);
  return static_cast<int>(std::bit_floor<std::uint64_t>(std::min({wanted, affordable, cheap})));
}

void parallel_for(std::int64_t count, int threads, FunctionRef<void(std::int64_t)> task) {
  if (threads > 1 && count > 1 && !pool::is_in_task()) {
    pool::run(count, static_cast<int>(std::min<std::int64_t>(threads, count)) - 1, task);
  } else {
    for (std::int64_t i = 0; i < count; ++i) task(i);
  }
}

}  // namespace fibril
