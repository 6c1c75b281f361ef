// Giving up Python's lock and taking it back, in ways that survive the interpreter's exit.
//
// Before 3.14, Python ends a daemon thread that asks for the GIL during exit with pthread_exit.
// That unwinds the stack, which aborts the process at the first noexcept function, as in nanobind's
// own guards. Here such a thread sleeps until the process ends, as it does from 3.14 on.
#pragma once

#include <Python.h>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>

namespace fibril::python {

/// Calls a function of Python's that may ask for the GIL, and never returns if the thread is ended.
/// This function must not be inlined: inside a noexcept function, the guard's destructor might not
/// run.
template <class Function, class... Arguments>
[[gnu::noinline]] auto park_if_ended(Function function, Arguments... arguments) {
  struct Guard {
    bool has_returned = false;
    ~Guard() {
      if (has_returned) return;
      while (true) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  const auto result = function(arguments...);
  guard.has_returned = true;
  return result;
}

/// The thread that shuts Python down still runs finalizers, and they may call us.
inline thread_local bool is_shutting_python_down = false;

inline bool can_take_gil() { return Py_IsInitialized() != 0 || is_shutting_python_down; }

/// Replaces nb::gil_scoped_release, and is safe while the interpreter exits.
class GilReleased {
 public:
  GilReleased() {
    // No other thread can hold the GIL.
    if (Py_IsInitialized() == 0) is_shutting_python_down = true;
    state_ = PyEval_SaveThread();
  }
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() {
    park_if_ended([this] {
      PyEval_RestoreThread(state_);
      return true;
    });
  }

 private:
  PyThreadState* state_;
};

/// Replaces nb::gil_scoped_acquire. It works on any thread, and while the interpreter exits.
class GilHeld {
 public:
  GilHeld() {
    if (!can_take_gil()) throw std::runtime_error("Python is shutting down");
    state_ = park_if_ended(PyGILState_Ensure);
  }
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

/// Shares something whose destructor needs the GIL with code that runs without it.
template <class T>
std::shared_ptr<T> share_without_gil(T value) {
  const auto destroy = [](T* held) {
    if (!can_take_gil()) return;  // The process is about to free all of its memory.
    const PyGILState_STATE state = park_if_ended(PyGILState_Ensure);
    delete held;
    PyGILState_Release(state);
  };
  return {new T(std::move(value)), destroy};
}

}  // namespace fibril::python
