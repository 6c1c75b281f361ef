// Stopping long work from outside, as Ctrl-C does.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>

namespace fibril {

/// While an `Interruption` exists, work that this thread starts calls `check` about ten times a
/// second, on this thread. Once `check` throws, every thread that shares the work throws the same
/// exception.
class Interruption {  // NOLINT(*.Padding)
 public:
  explicit Interruption(void (*check)());
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() { current = outer_; }

  /// Kernels call this between small pieces of work.
  static void poll() {
    if (current != nullptr) current->poll_now();
  }

  /// This thread's innermost `Interruption`. `parallel_for` passes the caller's on to its workers.
  static inline thread_local Interruption* current = nullptr;

 private:
  void poll_now();

  void (*check_)();
  Interruption* outer_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::exception_ptr reason_;
  std::atomic<bool> is_requested_ = false;

  // Every thread reads the members above at each poll, and the owner then writes these. In one
  // cache line, they would cost each tile a trip between cores.
  alignas(128) unsigned polls_ = 0;
  std::chrono::steady_clock::time_point last_check_;
};

/// Sorts as `std::ranges::sort` does, but lets a long sort be interrupted.
template <class Items, class Less = std::ranges::less>
void sort_interruptibly(Items& items, Less less = {}) {
  constexpr unsigned between_polls = 1 << 16;
  if (std::size(items) < between_polls) return std::sort(items.begin(), items.end(), less);
  unsigned comparisons = 0;
  std::sort(items.begin(), items.end(), [&](const auto& a, const auto& b) {
    if (++comparisons % between_polls == 0) Interruption::poll();
    return less(a, b);
  });
}

}  // namespace fibril
