// Moves a thread to another GPU and back, and leaves no trace on the GPU that it came from.
//
// cudaSetDevice cannot do this. Since CUDA 12 it creates a context on the GPU that it selects,
// which takes hundreds of megabytes there. The driver's own stack of contexts does not.
#pragma once

namespace fibril::cuda {

/// Makes a GPU's primary context the thread's current one. CUDA's runtime must be in use already.
void push_context(int gpu);

/// Puts back the context that the thread had before, or its lack of one.
void pop_context() noexcept;

}  // namespace fibril::cuda
