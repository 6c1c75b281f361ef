# The CUDA back end, or in its absence the file that says so.
file(GLOB kernels CONFIGURE_DEPENDS src/cuda/*.cu)

if(NOT FIBRIL_CUDA)
  # An object of its own, so that the tests can link the kernels in its place.
  target_sources(fibril PRIVATE src/cuda/absent.cpp)
  set_source_files_properties(src/cuda/absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.5 REQUIRED)

# CMake 3.25 does not know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
# Kernels call the CPU's constexpr arithmetic. As there, nothing is fused, so the bits are the same.
set(nvcc_options --extended-lambda --expt-relaxed-constexpr --fmad=false
    --diag-suppress=1675 # GCC's pragmas, in code that the CPU shares
    $<$<BOOL:${FIBRIL_WERROR}>:--Werror=all-warnings>)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")

target_sources(fibril PRIVATE ${kernels} src/cuda/runtime.cpp src/cuda/contexts.cpp
               src/cuda/gpu_memory.cpp)
target_compile_options(fibril PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
target_link_libraries(fibril PRIVATE CUDA::cudart_static)
set_target_properties(fibril PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden
                      CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
