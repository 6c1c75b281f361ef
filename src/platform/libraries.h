// Libraries that are found while the program runs.
#pragma once

namespace fibril::platform {

/// Null unless CUDA's runtime has loaded the driver, and that has a function of this name.
void* cuda_driver_function(const char* name);

}  // namespace fibril::platform
