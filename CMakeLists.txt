cmake_minimum_required(VERSION 3.24)
file(STRINGS include/fibril/version.h version REGEX FIBRIL_VERSION_STRING)
string(REGEX MATCH "[0-9.]+" version ${version})
# Earlier versions of macOS cannot print floats with std::to_chars.
set(CMAKE_OSX_DEPLOYMENT_TARGET 13.3 CACHE STRING "The oldest macOS to run on")
project(fibril VERSION ${version} LANGUAGES CXX
        DESCRIPTION "N-dimensional sparse tensors, exact at any size")

option(FIBRIL_CUDA "Build the CUDA back end" OFF)
option(FIBRIL_PYTHON "Build the Python extension" OFF)
option(FIBRIL_TESTS "Build the C++ tests" OFF)
option(FIBRIL_GPU_CHECKS "Build the GPU's tests and benchmark, which need no GoogleTest" OFF)
option(FIBRIL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FIBRIL_FUZZ "Build the fuzzer; needs clang and FIBRIL_SANITIZE" OFF)
option(FIBRIL_WITHOUT_LINUX "On Linux, use only the code that macOS uses, to test it" OFF)
option(FIBRIL_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

set(warnings -Wall -Wextra $<$<BOOL:${FIBRIL_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
if(FIBRIL_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS
                      -DFIBRIL_CHECK_RESULTS)
  add_link_options(${sanitizers})
endif()
if(FIBRIL_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "src/(cuda/[^/]*$|platform/)")
# The extension and the tests call the library's internals, which a shared one hides.
if(FIBRIL_PYTHON OR FIBRIL_TESTS OR FIBRIL_GPU_CHECKS OR FIBRIL_FUZZ)
  add_library(fibril STATIC ${sources})
else()
  add_library(fibril ${sources})
endif()
add_library(fibril::fibril ALIAS fibril)
# All is hidden but what the public headers declare, between their visibility pragmas.
set_target_properties(fibril PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(only_exports $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map>)
target_link_options(fibril PRIVATE ${only_exports})
target_compile_features(fibril PUBLIC cxx_std_20)
target_include_directories(fibril PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(fibril PRIVATE Threads::Threads ZLIB::ZLIB)
target_compile_definitions(fibril PRIVATE ZLIB_CONST)
# No fused multiply-add, so that results are the same bits on every processor. No traps and no
# errno, so that floor() and sqrt() vectorise.
target_compile_options(fibril PRIVATE
                       "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-trapping-math;-fno-math-errno>")
# Wide vectors are passed only between inlined functions, so their calling convention is no concern.
target_compile_options(fibril PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)
# Parsing these takes a second or so in every file. Batches need no help, and ccache would miss.
if(NOT CMAKE_UNITY_BUILD AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  foreach(header algorithm array atomic chrono cmath complex functional memory numeric optional
                 ranges span stdexcept string thread variant vector)
    target_precompile_headers(fibril PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endif()

include(cmake/Platform.cmake)
include(cmake/Cuda.cmake)
include(cmake/Install.cmake)
if(FIBRIL_PYTHON)
  add_subdirectory(python)
endif()

if(FIBRIL_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()

if(FIBRIL_TESTS OR FIBRIL_GPU_CHECKS)
  enable_testing()
  add_subdirectory(tests/cuda)
endif()

if(FIBRIL_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
