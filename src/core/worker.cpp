#include "core/worker.h"

#include <exception>

#include "core/interrupt.h"
#include "platform/process.h"

namespace fibril::pool {
namespace {

/// What a new thread and the one that starts it tell each other.
struct Birth {
  Worker::Duty duty;
  Worker* worker = nullptr;
  Semaphore settled{};
};

/// A shared library's thread-local variables are allocated at their first use, and glibc ends the
/// process if that fails. So a new worker touches Fibril's thread-locals, and those that `throw`
/// uses, while memory is available.
bool claim_thread_locals() {
  if (!platform::can_map(1 << 20)) return false;
  [[maybe_unused]] const volatile bool is_lent = Interruption::current != nullptr;
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
  return true;
}

}  // namespace

void Semaphore::release() {
  const std::scoped_lock lock(mutex_);  // The woken thread may destroy this at once.
  is_released_ = true;
  released_.notify_one();
}

void Semaphore::acquire() {
  std::unique_lock lock(mutex_);
  released_.wait(lock, [this] { return is_released_; });
  is_released_ = false;
}

Worker* Worker::start(Duty duty) {
  Birth birth{duty};
  if (!platform::start_thread(&live, &birth)) return nullptr;
  // Wait, because the caller could otherwise take the memory that the new thread has just found
  // free.
  birth.settled.acquire();
  return birth.worker;
}

void* Worker::live(void* birth) {
  auto& [given_duty, born, settled] = *static_cast<Birth*>(birth);
  if (!claim_thread_locals()) {
    settled.release();
    return nullptr;
  }
  platform::name_thread("fibril");
  Worker worker;
  const Duty duty = given_duty;
  born = &worker;
  settled.release();  // This ends the life of `birth`.
  while (true) {
    worker.alarm_.acquire();
    duty(worker);
  }
}

void Worker::wake(const Cores& where) {
  where.confine(thread_);
  alarm_.release();
}

}  // namespace fibril::pool
