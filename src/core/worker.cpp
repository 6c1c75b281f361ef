#include "core/worker.h"

#include <sys/mman.h>

#include <csignal>
#include <exception>

#include "core/interrupt.h"

namespace fibril::pool {
namespace {

/// What a new thread and the one that starts it tell each other.
struct Birth {
  Worker::Duty duty;
  Worker* worker = nullptr;
  Semaphore settled{};
};

/// A shared library's thread-local variables are allocated at their first use, and glibc ends the
/// process if that fails. So ours, and those behind `throw`, are used while there is room for them.
bool claim_thread_locals() {
  constexpr std::size_t room = 1 << 20;
  void* const probe =
      mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return false;
  munmap(probe, room);
  [[maybe_unused]] const volatile bool is_lent = Interruption::current != nullptr;
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
  return true;
}

/// Signals are for the program's own threads. Only a fault must be handled where it happens.
sigset_t signals_for_others() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
    sigdelset(&signals, fault);
  }
  return signals;
}

}  // namespace

Cores Cores::allowed() {
  Cores cores;
  return sched_getaffinity(0, sizeof cores.set_, &cores.set_) == 0 ? cores : Cores();
}

Cores Cores::elsewhere() const {
  Cores others = *this;
  if (const int here = sched_getcpu(); here >= 0) CPU_CLR(here, &others.set_);
  return CPU_COUNT(&others.set_) > 0 ? others : *this;
}

void Cores::confine(pthread_t thread) const {
  // A refusal costs only speed.
  if (CPU_COUNT(&set_) > 0) pthread_setaffinity_np(thread, sizeof set_, &set_);
}

void Semaphore::acquire() {
  while (sem_wait(&semaphore_) != 0) {  // A signal ends the wait early.
  }
}

Worker* Worker::start(Duty duty) {
  Birth birth{duty};
  // A thread inherits its mask, so there is no moment at which it could take a signal.
  const sigset_t blocked = signals_for_others();
  sigset_t own;
  pthread_sigmask(SIG_BLOCK, &blocked, &own);
  pthread_t thread{};
  const int error = pthread_create(&thread, nullptr, &live, &birth);
  pthread_sigmask(SIG_SETMASK, &own, nullptr);
  if (error != 0) return nullptr;
  pthread_detach(thread);
  // Going on now could take the memory that the thread has just found free.
  birth.settled.acquire();
  return birth.worker;
}

void* Worker::live(void* birth) {
  auto& [given_duty, born, settled] = *static_cast<Birth*>(birth);
  if (!claim_thread_locals()) {
    settled.release();
    return nullptr;
  }
  pthread_setname_np(pthread_self(), "fibril");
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
