// One thread of the pool: how it starts, sleeps and wakes.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

namespace fibril::pool {

/// A set of cores. It is empty where the system will not tell, and then confines nobody.
class Cores {
 public:
  /// Those that the calling thread may run on.
  static Cores allowed();

  /// Without the one that the calling thread is on, unless that would leave none.
  Cores elsewhere() const;

  void confine(pthread_t thread) const;

  bool operator==(const Cores& other) const { return CPU_EQUAL(&set_, &other.set_); }

 private:
  cpu_set_t set_{};
};

/// Sleeps in the kernel from the start, where std::binary_semaphore would first spin and yield.
class Semaphore {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { sem_destroy(&semaphore_); }

  void release() { sem_post(&semaphore_); }
  void acquire();

 private:
  sem_t semaphore_;
};

/// It lives on its own thread's stack until the process ends, so that exit has nothing to join or
/// destroy while other threads still compute.
class Worker {
 public:
  using Duty = void (*)(Worker&);

  /// Starts a thread that sleeps, and does its duty each time that it is woken. Null if the system
  /// has no room for one.
  static Worker* start(Duty duty);

  void wake(const Cores& where);

  /// The pool's link to the next in a list.
  Worker* next = nullptr;

 private:
  Worker() = default;
  static void* live(void* birth);

  pthread_t thread_ = pthread_self();
  Semaphore alarm_;
};

}  // namespace fibril::pool
