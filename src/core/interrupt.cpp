#include "core/interrupt.h"

#include <utility>

namespace fibril {

Interruption::Interruption(void (*check)()) : check_(check), outer_(std::exchange(current, this)) {}

void Interruption::poll_now() {
  if (is_requested_) std::rethrow_exception(reason_);
  // Small operations never read the clock.
  if (std::this_thread::get_id() != owner_ || ++polls_ % 16 != 0) return;
  const auto now = std::chrono::steady_clock::now();
  if (polls_ == 16) last_check_ = now;
  if (now - last_check_ < std::chrono::milliseconds(100)) return;
  last_check_ = now;
  try {
    check_();
  } catch (...) {
    reason_ = std::current_exception();
    is_requested_ = true;
    throw;
  }
}

}  // namespace fibril
