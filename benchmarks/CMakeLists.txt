# The comparison with Eigen, on the installed package:
#   cmake -S benchmarks -B build/benchmarks -DCMAKE_PREFIX_PATH=<where Fibril is installed>
#   cmake --build build/benchmarks --target race
cmake_minimum_required(VERSION 3.24)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
project(fibril_benchmarks LANGUAGES CXX)

find_package(fibril REQUIRED)
find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND)
  add_executable(against_eigen against_eigen.cpp)
  target_link_libraries(against_eigen PRIVATE fibril::fibril Eigen3::Eigen)
  add_custom_target(race against_eigen USES_TERMINAL)
else()
  add_custom_target(race ${CMAKE_COMMAND} -E echo "Eigen 3.4 is not installed, and is left out")
endif()
