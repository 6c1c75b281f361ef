# A project of its own, which uses the installed package:
#   cmake -S examples/cpp -B build/examples -DCMAKE_PREFIX_PATH=<where Fibril is installed>
#   cmake --build build/examples && ctest --test-dir build/examples
cmake_minimum_required(VERSION 3.24)
project(fibril_examples LANGUAGES CXX)

find_package(fibril REQUIRED)
enable_testing()

# Each program passes if it prints what the pattern matches.
function(add_example name pattern)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE fibril::fibril)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()

add_example(tour "corner 6, 3 entries\nshare 0.75, total 45, 2 in gram, 2 in odd\nread csc")
add_example(reshape "\\(999, 3999999\\) = 1.5")
add_example(voxels "3900 voxels, 65 of them in the last slice")
add_example(conjugate_gradient "u\\(0.5\\) = 0.125\n")
add_example(gauss_seidel "u\\(0.5\\) = 0.125\n")

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND)
  add_example(eigen_solver "u\\(0.5, 0.5\\) = 0.0736[0-9]*, with a residual of [0-9.]+e-1[0-9]")
  target_link_libraries(eigen_solver PRIVATE Eigen3::Eigen)
  add_example(cp_als "rank 2 explains 1\n")
  target_link_libraries(cp_als PRIVATE Eigen3::Eigen)
else()
  message(STATUS "Eigen 3.4 was not found, so eigen_solver and cp_als are left out")
endif()
