// One thread of the pool: how it starts, sleeps and wakes.
#pragma once

#include <condition_variable>
#include <mutex>

#include "platform/hints.h"

namespace fibril::pool {

using platform::Cores;

/// A semaphore that sleeps in the kernel at once, whereas std::binary_semaphore would first spin
/// and yield.
class Semaphore {
 public:
  void release();
  void acquire();

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  bool is_released_ = false;
};

/// A worker lives on its own thread's stack until the process ends, so that exit has nothing to
/// join or destroy while other threads still compute.
class Worker {
 public:
  using Duty = void (*)(Worker&);

  /// Starts a thread that sleeps, and does its duty each time that it is woken. Returns null if the
  /// system has no room for another thread.
  static Worker* start(Duty duty);

  void wake(const Cores& where);

  /// The pool's link to the next in a list.
  Worker* next = nullptr;

 private:
  Worker() = default;
  static void* live(void* birth);

  platform::ThreadHandle thread_ = platform::this_thread();
  Semaphore alarm_;
};

}  // namespace fibril::pool
