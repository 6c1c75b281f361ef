#include "cuda/contexts.h"

#include <cuda.h>

#include <map>
#include <mutex>

#include "core/errors.h"
#include "platform/libraries.h"

namespace fibril::cuda {
namespace {

/// The driver is not linked, so that a build also starts on a machine without one.
template <class Function>
Function* driver_function(const char* name) {
  void* address = platform::cuda_driver_function(name);
  if (address == nullptr) throw DeviceError("the CUDA driver lacks ", name);
  return reinterpret_cast<Function*>(address);
}

struct Driver {
  decltype(&cuDeviceGet) device = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain =
      driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxPushCurrent) push =
      driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

void check_driver(CUresult status) {
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory("the GPU is out of memory");
  if (status != CUDA_SUCCESS) throw DeviceError("the CUDA driver failed with error ", int{status});
}

/// A GPU's primary context, which is retained once and kept for the life of the process.
CUcontext primary_context(int gpu) {
  static std::mutex mutex;
  static std::map<int, CUcontext> contexts;
  const std::scoped_lock lock(mutex);
  CUcontext& context = contexts[gpu];
  if (context == nullptr) {
    CUdevice device = 0;
    check_driver(driver().device(&device, gpu));
    check_driver(driver().retain(&context, device));
  }
  return context;
}

}  // namespace

void push_context(int gpu) { check_driver(driver().push(primary_context(gpu))); }

void pop_context() noexcept {
  CUcontext popped = nullptr;
  driver().pop(&popped);
}

}  // namespace fibril::cuda
