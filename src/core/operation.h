// The extent of one public call, however many others it is made of.
#pragma once

#include <utility>

namespace fibril {

/// Its steps only queue their work on a GPU, which is waited for when the outermost call ends.
class Operation {
 public:
  Operation() { ++current.depth; }
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() noexcept(false) {
    if (--current.depth == 0 && current.last_step != nullptr) [[unlikely]] {
      std::exchange(current.last_step, nullptr)();
    }
  }

  /// Runs `step` when the outermost call ends. It must not throw while another error is on its way.
  static void end_with(void (*step)()) { current.last_step = step; }

 private:
  struct State {
    int depth;
    void (*last_step)();
  };

  static inline thread_local constinit State current{};
};

}  // namespace fibril
