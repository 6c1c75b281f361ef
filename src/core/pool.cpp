#include "core/pool.h"

#include <fibril/errors.h>
#include <fibril/threads.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include "core/interrupt.h"
#include "core/worker.h"
#include "platform/process.h"

namespace fibril::pool {
namespace {

constinit thread_local bool in_task = false;

/// About how long a sleeping thread takes to run again.
constexpr std::chrono::microseconds waking_time{50};

/// How long a worker stays away from a core that another thread wants. The time doubles, up to six
/// times, for as long as the core is wanted again whenever the worker comes back.
constexpr std::chrono::milliseconds giving_way{2};
constinit thread_local int times_given_way = 0;

/// The tasks of one call, and the first error among them.
class Tasks {
 public:
  Tasks(std::int64_t count, FunctionRef<void(std::int64_t)> task) : count_(count), task_(task) {}

  bool any_left() const { return next_ < count_; }

  /// Takes tasks until none is left.
  void work() {
    in_task = true;
    for (std::int64_t i = next_++; i < count_; i = next_++) {
      try {
        Interruption::poll();
        task_(i);
      } catch (...) {
        fail(i);
      }
    }
    in_task = false;
  }

  /// Only the caller can notice Ctrl-C, so it keeps polling while it waits for the workers.
  void poll() {
    try {
      Interruption::poll();
    } catch (...) {
      fail(count_);
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void fail(std::int64_t task) {
    next_ = count_;
    const std::scoped_lock lock(failure_mutex_);
    if (failure_ && failed_task_ <= task) return;
    failed_task_ = task;
    failure_ = std::current_exception();
  }

  const std::int64_t count_;
  const FunctionRef<void(std::int64_t)> task_;
  std::atomic<std::int64_t> next_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::int64_t failed_task_ = 0;
};

/// What a worker borrows from the caller, so that it does not matter which of them runs a task.
struct Surroundings {
  Surroundings() { std::fegetenv(&floating_point); }

  /// `own` is the worker's current CPU affinity. It is changed only if it differs, because that
  /// takes a system call.
  void adopt(Cores& own) const {
    std::fesetenv(&floating_point);
    Interruption::current = interruption;
    if (own != cores) (own = cores).confine(platform::this_thread());
  }

  std::fenv_t floating_point;  ///< How to round, and whether to flush denormals.
  Interruption* interruption = Interruption::current;
  Cores cores = Cores::allowed();
};

/// One call, on its caller's stack. The pool's mutex guards changes to all but the tasks.
struct Job {
  Tasks tasks;
  int seats;  ///< How many more workers may join.
  const Surroundings surroundings{};
  std::atomic<int> helpers = 0;  ///< How many have joined, and not yet left.
  std::condition_variable* sleeping_caller = nullptr;
  Job* next = nullptr;

  int open_seats() const { return tasks.any_left() ? seats : 0; }
};

class Pool {
 public:
  /// Offers a job to the workers, and wakes as many as there is work and room for.
  void open(Job& job, int limit);

  /// Withdraws the offer, and waits for the workers that joined the job.
  void close(Job& job);

  /// A woken worker's duty: it helps for as long as it can, and lists itself as asleep.
  void serve(Worker& worker);

 private:
  Job* job_to_join() const;
  void help(Job& job, Cores& own, std::unique_lock<std::mutex>& lock);
  void linger(std::unique_lock<std::mutex>& lock);
  void wait_for_helpers(Job& job);

  std::mutex mutex_;
  Job* jobs_ = nullptr;
  /// The sleeping workers. The most recently active comes first, since its cache is warm.
  Worker* asleep_ = nullptr;
  int busy_ = 0;    ///< Callers and workers that are running tasks.
  int waking_ = 0;  ///< Workers that are awake, and have yet to look for a job.
  int limit_ = 1;
  std::atomic<unsigned> offers_ = 0;  ///< Counts the jobs, for workers that linger.
};

/// The pool is never destroyed, since threads may still use it during exit.
Pool& the_pool() noexcept {
  alignas(Pool) static std::byte room[sizeof(Pool)];
  static Pool* const pool = [] {
    // A forked child has none of its parent's threads, and one of them may have held the mutex.
    platform::call_in_forked_children([] { new (room) Pool; });
    return new (room) Pool;
  }();
  return *pool;
}

/// Creating the pool before any thread can fork keeps a child from finding it half built.
[[maybe_unused]] const Pool& pool_made_early = the_pool();

void Pool::open(Job& job, int limit) {
  Worker* called = nullptr;
  int missing = 0;
  {
    const std::scoped_lock lock(mutex_);
    job.next = std::exchange(jobs_, &job);
    limit_ = limit;
    ++busy_;
    int seats = 0;
    for (const Job* each = jobs_; each != nullptr; each = each->next) seats += each->open_seats();
    missing = std::max(std::min(seats, limit_ - busy_) - waking_, 0);
    waking_ += missing;
    for (; missing > 0 && asleep_ != nullptr; --missing) {
      Worker* const worker = std::exchange(asleep_, asleep_->next);
      worker->next = std::exchange(called, worker);
    }
  }
  ++offers_;
  for (; missing > 0; --missing) {
    Worker* const worker = Worker::start([](Worker& woken) { the_pool().serve(woken); });
    if (worker == nullptr) {
      const std::scoped_lock lock(mutex_);
      waking_ -= missing;
      break;
    }
    worker->next = std::exchange(called, worker);
  }
  // Linux often wakes a thread on its waker's core, where the two would only take turns. Once it
  // runs elsewhere, a worker adopts all of the caller's cores.
  const Cores elsewhere = job.surroundings.cores.elsewhere();
  while (called != nullptr) std::exchange(called, called->next)->wake(elsewhere);
}

void Pool::close(Job& job) {
  {
    const std::scoped_lock lock(mutex_);
    Job** link = &jobs_;
    while (*link != nullptr && *link != &job) link = &(*link)->next;
    if (*link == nullptr) {
      // A task forked, and this is the child. What its helpers had begun will never end here.
      if (job.helpers > 0)
        throw detail::ErrorLike<std::runtime_error>(
            "the process forked in the middle of this call");
      return;
    }
    *link = job.next;
    --busy_;
  }
  wait_for_helpers(job);
}

void Pool::wait_for_helpers(Job& job) {
  using namespace std::chrono_literals;
  if (job.helpers == 0) return;
  // Helpers finish later by about the time that they took to wake. To sleep now would add the
  // caller's own waking to that.
  const auto patience = std::chrono::steady_clock::now() + waking_time;
  while (std::chrono::steady_clock::now() < patience) {
    if (job.helpers == 0) return;
  }
  std::condition_variable finished;
  std::unique_lock lock(mutex_);
  job.sleeping_caller = &finished;
  while (!finished.wait_for(lock, 10ms, [&] { return job.helpers == 0; })) {
    lock.unlock();
    job.tasks.poll();
    lock.lock();
  }
}

Job* Pool::job_to_join() const {
  if (busy_ >= limit_) return nullptr;
  Job* job = jobs_;
  while (job != nullptr && job->open_seats() == 0) job = job->next;
  return job;
}

void Pool::help(Job& job, Cores& own, std::unique_lock<std::mutex>& lock) {
  --job.seats;
  ++job.helpers;
  ++busy_;
  lock.unlock();
  job.surroundings.adopt(own);
  job.tasks.work();
  Interruption::current = nullptr;
  lock.lock();
  --busy_;
  std::condition_variable* const caller = job.sleeping_caller;
  // A caller that is awake may destroy the job as soon as this reaches 0.
  if (--job.helpers == 0 && caller != nullptr) caller->notify_one();
}

/// Jobs come in quick succession, and waking takes as long as a small job. So a worker polls
/// briefly for the next job, yielding all the while. If another thread then takes its core, the
/// machine is busy. The worker then sleeps for a while, since waking it would only cost callers
/// time.
void Pool::linger(std::unique_lock<std::mutex>& lock) {
  const unsigned seen = offers_;
  ++waking_;
  lock.unlock();
  const auto patience = std::chrono::steady_clock::now() + waking_time;
  const std::int64_t displaced = platform::times_displaced();
  bool is_wanted = false;
  do {
    std::this_thread::yield();
    is_wanted = platform::times_displaced() != displaced;
  } while (!is_wanted && offers_ == seen && std::chrono::steady_clock::now() < patience);
  if (is_wanted) std::this_thread::sleep_for(giving_way * (1 << times_given_way));
  times_given_way = is_wanted ? std::min(times_given_way + 1, 6) : 0;
  lock.lock();
  --waking_;
}

void Pool::serve(Worker& worker) {
  Cores own;
  std::unique_lock lock(mutex_);
  --waking_;
  while (true) {
    if (job_to_join() == nullptr) linger(lock);
    Job* const job = job_to_join();
    if (job == nullptr) break;
    help(*job, own, lock);
  }
  worker.next = std::exchange(asleep_, &worker);
}

}  // namespace

void run(std::int64_t count, int helpers, FunctionRef<void(std::int64_t)> task) {
  Job job{{count, task}, helpers};
  the_pool().open(job, get_num_threads());
  job.tasks.work();
  the_pool().close(job);
  job.tasks.rethrow_failure();
}

bool is_in_task() { return in_task; }

}  // namespace fibril::pool
