// The pool, through `parallel_for`. Tasks meet at latches, so no test depends on timing.
#include <fibril/threads.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <filesystem>
#include <latch>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "core/parallel.h"

namespace fibril {
namespace {

// Sanitizers cannot follow threads into a forked child, nor work under a cap on addresses.
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

class ThreadPool : public testing::Test {
 protected:
  ThreadPool() {
    set_num_threads(4);
    alarm(120);  // A hang ends the run.
  }
  ~ThreadPool() override { alarm(0); }

  /// Runs `work(is_caller)` once on each of that many threads, all at once.
  template <class Work>
  static void on_threads(int threads, Work work) {
    const std::thread::id caller = std::this_thread::get_id();
    std::latch all_here(threads);
    parallel_for(threads, threads, [&](std::int64_t /*task*/) {
      all_here.arrive_and_wait();
      work(std::this_thread::get_id() == caller);
    });
  }

  static bool runs_each_once(int count, int threads) {
    std::vector<int> runs(count);  // Not atomic: the return must publish what workers wrote.
    parallel_for(count, threads, [&](std::int64_t task) { ++runs[task]; });
    return runs == std::vector(count, 1);
  }

  static std::int64_t live_threads() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  }

  /// Whether `check` holds in a forked child.
  template <class Check>
  static bool holds_in_child(Check check) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(check() ? 0 : 1);
    }
    return succeeds(child);
  }

  static bool succeeds(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
  }
};

TEST_F(ThreadPool, RunsEveryTaskOnce) {
  for (int round = 0; round < 200; ++round) {
    for (const int count : {0, 1, 2, 3, 100}) {
      for (const int threads : {1, 2, 4, 9}) ASSERT_TRUE(runs_each_once(count, threads));
    }
  }
}

TEST_F(ThreadPool, KeepsItsWorkersAndStartsNoMoreThanTheCount) {
  on_threads(4, [](bool /*is_caller*/) {});
  const std::int64_t before = live_threads();
  for (int round = 0; round < 100; ++round) ASSERT_TRUE(runs_each_once(64, 64));
  EXPECT_LE(live_threads(), before);
}

TEST_F(ThreadPool, SmallAndNestedJobsStayOnTheirThread) {
  EXPECT_EQ(threads_for(tuning.grain), 1);
  on_threads(2, [](bool /*is_caller*/) {
    EXPECT_EQ(threads_for(100 * tuning.grain), 1);
    const std::thread::id outer = std::this_thread::get_id();
    parallel_for(1000, 4,
                 [&](std::int64_t /*task*/) { EXPECT_EQ(std::this_thread::get_id(), outer); });
  });
  EXPECT_EQ(threads_for(100 * tuning.grain), 4);
}

TEST_F(ThreadPool, RethrowsTheLowestErrorAndStartsNoMoreTasks) {
  std::latch all_here(4);
  std::latch others_throw(3);
  std::atomic<int> started = 0;
  try {
    parallel_for(1000, 4, [&](std::int64_t task) {
      ++started;
      all_here.arrive_and_wait();
      task == 0 ? others_throw.wait() : others_throw.count_down();
      throw std::runtime_error(std::to_string(task));
    });
    FAIL() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "0");
  }
  EXPECT_EQ(started, 4);
}

TEST_F(ThreadPool, ACallerThatOnlyWaitsCanStillInterrupt) {
  const Interruption interruption([] { throw std::domain_error("stop"); });
  const auto workers_never_end = [](bool is_caller) {
    if (is_caller) return;
    while (true) Interruption::poll();
  };
  EXPECT_THROW(on_threads(2, workers_never_end), std::domain_error);
}

TEST_F(ThreadPool, WorkersRoundAsTheCallerDoes) {
  const auto third = [] {
    const volatile float one = 1;
    const volatile float quotient = one / 3;
    return quotient;
  };
  const float nearest = third();
  for (const int mode : {FE_TONEAREST, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    on_threads(4, [&](bool /*is_caller*/) { EXPECT_EQ(third() < nearest, mode == FE_DOWNWARD); });
  }
}

#ifdef __SSE__
TEST_F(ThreadPool, WorkersFlushDenormalsIfTheCallerDoes) {
  constexpr unsigned flush_to_zero = 0x8000;
  const unsigned usual = __builtin_ia32_stmxcsr();
  for (const bool flush : {false, true, false}) {
    __builtin_ia32_ldmxcsr(flush ? usual | flush_to_zero : usual);
    on_threads(4, [&](bool /*is_caller*/) {
      const volatile float least_normal = 0x1p-126F;
      EXPECT_EQ(least_normal / 2 == 0, flush);
    });
  }
}
#endif

TEST_F(ThreadPool, OnlyWorkersBlockSignals) {
  on_threads(4, [](bool is_caller) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    EXPECT_EQ(sigismember(&blocked, SIGINT) == 1, !is_caller);
    EXPECT_EQ(sigismember(&blocked, SIGSEGV), 0);
  });
}

TEST_F(ThreadPool, WorkersRunOnTheCallersCores) {
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  for (const cpu_set_t& cores : {one, all}) {
    ASSERT_EQ(sched_setaffinity(0, sizeof cores, &cores), 0);
    on_threads(4, [&](bool /*is_caller*/) {
      cpu_set_t own;
      sched_getaffinity(0, sizeof own, &own);
      EXPECT_TRUE(CPU_EQUAL(&own, &cores));
    });
  }
}

TEST_F(ThreadPool, ServesManyCallersAtOnce) {
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 6; ++caller) {
    callers.emplace_back([=] {
      for (int round = 0; round < 500; ++round) {
        ASSERT_TRUE(runs_each_once(round % 50, 2 + caller));
      }
    });
  }
}

TEST_F(ThreadPool, ACallerWorksAloneWhileTheCountIsUsedUp) {
  on_threads(4, [](bool /*is_caller*/) {});  // So that there are workers to spare.
  set_num_threads(2);
  std::latch full(2);
  std::latch done(1);
  const std::jthread other([&] {
    on_threads(2, [&](bool /*is_caller*/) {
      full.count_down();
      done.wait();
    });
  });
  full.wait();
  const std::thread::id caller = std::this_thread::get_id();
  parallel_for(200, 2, [&](std::int64_t /*task*/) {
    std::this_thread::yield();
    EXPECT_EQ(std::this_thread::get_id(), caller);
  });
  done.count_down();
}

TEST_F(ThreadPool, AChildForkedAmidOtherCallsHasWorkersOfItsOwn) {
  if (is_sanitized) GTEST_SKIP();
  const std::jthread other([](const std::stop_token& stop) {
    while (!stop.stop_requested()) runs_each_once(8, 4);
  });
  for (int round = 0; round < 30; ++round) {
    ASSERT_TRUE(holds_in_child([] {
      on_threads(4, [](bool /*is_caller*/) {});
      return live_threads() == 4;
    }));
  }
}

TEST_F(ThreadPool, AChildForkedByATaskDoesNotWaitForLostWorkers) {
  if (is_sanitized) GTEST_SKIP();
  pid_t child = -1;
  std::latch forked(1);
  try {
    on_threads(2, [&](bool is_caller) {
      if (!is_caller) return forked.wait();
      child = fork();
      alarm(60);
      forked.count_down();
    });
  } catch (const std::runtime_error&) {
    if (child == 0) _exit(runs_each_once(100, 4) ? 0 : 1);
    throw;
  }
  if (child == 0) _exit(1);
  EXPECT_TRUE(succeeds(child));
}

TEST_F(ThreadPool, DoesWithoutThreadsThatCannotStartAndTriesAgainLater) {
  if (is_sanitized) GTEST_SKIP();
  EXPECT_TRUE(holds_in_child([] {
    rlimit usual{};
    getrlimit(RLIMIT_AS, &usual);
    const rlimit none{0, usual.rlim_max};
    setrlimit(RLIMIT_AS, &none);
    std::atomic<int> runs = 0;
    parallel_for(100, 4, [&](std::int64_t /*task*/) { ++runs; });
    setrlimit(RLIMIT_AS, &usual);
    on_threads(4, [&](bool /*is_caller*/) { ++runs; });
    return runs == 104;
  }));
}

}  // namespace
}  // namespace fibril
