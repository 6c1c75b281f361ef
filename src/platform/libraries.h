// Libraries that are found while the program runs.
#pragma once

namespace fibril::platform {

/// The address of a function of the CUDA driver. It is null unless CUDA's runtime has loaded the
/// driver, and the driver has a function of this name.
void* cuda_driver_function(const char* name);

}  // namespace fibril::platform
