// The scope of one public call, including any public calls that it makes.
#pragma once

#include <utility>
#include <vector>

namespace fibril {

class Tensor;

/// Copies whatever a result still shares with a mapped file, since that file may change later. A
/// view of a mapped tensor is left as it is: it checks the file whenever it is used.
void detach_from_files(Tensor& result);
void detach_from_files(std::vector<Tensor>& results);

/// Tracks the nesting of public calls. On a GPU the inner calls only queue their work, and the
/// outermost call waits for that work when it ends.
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

  static bool is_outermost() { return current.depth == 1; }

  /// Runs `step` when the outermost call ends. `step` must not throw while another exception is
  /// propagating.
  static void end_with(void (*step)()) { current.last_step = step; }

 private:
  struct State {
    int depth;
    void (*last_step)();
  };

  static inline thread_local constinit State current{};
};

}  // namespace fibril
