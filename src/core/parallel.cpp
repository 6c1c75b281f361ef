#include "core/parallel.h"

#include <fibril/threads.h>
#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <bit>
#include <exception>
#include <mutex>
#include <utility>

#include "core/errors.h"

namespace fibril {
namespace {

// OpenMP ends the process when it cannot start a thread, so absurd counts are refused.
constexpr int max_threads = 1024;

std::atomic<int>& thread_count() {
  static std::atomic<int> count = std::min(omp_get_max_threads(), max_threads);
  return count;
}

/// GNU's runtime hangs in a forked child unless the parent's threads were stopped first.
void stop_threads_before_forks() {
  static std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
  });
}

}  // namespace

void set_num_threads(int count) {
  if (count < 1 || count > max_threads) {
    throw InvalidArgument("set_num_threads: the count must be from 1 to ", max_threads, ", not ",
                          count);
  }
  thread_count() = count;
}

int get_num_threads() { return thread_count(); }

int threads_for(std::int64_t count) {
  if (count < 2 * tuning.grain || omp_in_parallel() != 0) return 1;
  return static_cast<int>(std::min<std::int64_t>(count / tuning.grain, get_num_threads()));
}

std::optional<int> private_chunks(std::int64_t entries, std::int64_t rows, std::int64_t row_width) {
  constexpr std::int64_t most = 64;
  const std::int64_t wanted = std::min(ceil_div(entries, tuning.grain), most);
  const std::int64_t affordable = std::min(entries / 4, 4 * entries / row_width) / rows;
  if (affordable < std::min<std::int64_t>(wanted, 2) || wanted == 0) return std::nullopt;
  return static_cast<int>(std::bit_floor<std::uint64_t>(std::min(wanted, affordable)));
}

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task) {
  if (threads == 1 || count <= 1) {
    for (std::int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  stop_threads_before_forks();
  std::atomic<std::int64_t> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  std::int64_t failed_task = count;
  Interruption* const interruption = Interruption::current;
#pragma omp parallel num_threads(static_cast<int>(std::min<std::int64_t>(threads, count)))
  for (std::int64_t i = next++; i < count; i = next++) {
    Interruption* const own = std::exchange(Interruption::current, interruption);
    try {
      Interruption::poll();
      task(i);
    } catch (...) {
      next = count;
      const std::scoped_lock lock(failure_mutex);
      if (i < failed_task) {
        failed_task = i;
        failure = std::current_exception();
      }
    }
    Interruption::current = own;
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace fibril
