include(FetchContent)
FetchContent_Declare(googletest GIT_REPOSITORY https://github.com/google/googletest GIT_TAG v1.15.2
                     FIND_PACKAGE_ARGS NAMES GTest)
set(INSTALL_GTEST OFF)
FetchContent_MakeAvailable(googletest)

file(GLOB tests CONFIGURE_DEPENDS *.cpp)
add_executable(fibril_tests ${tests})
target_include_directories(fibril_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fibril_tests PRIVATE fibril GTest::gtest_main)
target_compile_options(fibril_tests PRIVATE -O1)  # Compiles in half the time.
add_test(NAME fibril_tests COMMAND fibril_tests --gtest_brief=1)

# The other programs watch or replace parts of Linux and of its linker.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()
target_sources(fibril_tests PRIVATE sync/sync_test.cpp)
target_link_options(fibril_tests PRIVATE LINKER:--wrap=fsync)

# A program of its own, since it replaces the allocator.
add_executable(allocation_tests allocation/allocation_test.cpp)
target_include_directories(allocation_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(allocation_tests PRIVATE fibril GTest::gtest_main)
target_compile_options(allocation_tests PRIVATE -O1)
target_link_options(allocation_tests PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=free)
add_test(NAME allocation_tests COMMAND allocation_tests --gtest_brief=1)

# Eigen is slow to compile, so the batched builds leave it out.
find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND AND NOT CMAKE_UNITY_BUILD)
  add_executable(eigen_tests eigen/eigen_test.cpp)
  target_link_libraries(eigen_tests PRIVATE fibril Eigen3::Eigen GTest::gtest_main)
  target_compile_options(eigen_tests PRIVATE -O0)
  add_test(NAME eigen_tests COMMAND eigen_tests --gtest_brief=1)
endif()

# Built from the few sources that it tests, so that ThreadSanitizer needs no build of the library.
set(pool_sources interrupt parallel pool thread_count worker)
list(TRANSFORM pool_sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/core/\\0.cpp")
add_executable(pool_tests pool/pool_test.cpp pool/thread_count_test.cpp ${pool_sources}
               ${platform_sources})
target_include_directories(pool_tests PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(pool_tests PRIVATE Threads::Threads ${CMAKE_DL_LIBS} GTest::gtest_main)
target_compile_options(pool_tests PRIVATE -O1)
target_compile_definitions(pool_tests PRIVATE _LIBCPP_ENABLE_EXPERIMENTAL)  # For std::jthread.
set_target_properties(pool_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME pool_tests COMMAND pool_tests --gtest_brief=1
         $<$<BOOL:${FIBRIL_WITHOUT_LINUX}>:--gtest_filter=-*Cores:*Affinity> COMMAND_EXPAND_LISTS)

# What BUILD_SHARED_LIBS makes, from the objects that are already compiled.
if(NOT FIBRIL_CUDA AND NOT CMAKE_UNITY_BUILD)
  add_library(shared_fibril SHARED $<TARGET_OBJECTS:fibril>)
  target_include_directories(shared_fibril INTERFACE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(shared_fibril PRIVATE Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
  target_link_options(shared_fibril PRIVATE ${only_exports} LINKER:--no-undefined)
  add_executable(shared_solver ${PROJECT_SOURCE_DIR}/examples/cpp/conjugate_gradient.cpp)
  target_link_libraries(shared_solver PRIVATE shared_fibril)
  add_test(NAME shared_solver COMMAND shared_solver)
  add_test(NAME exports COMMAND ${CMAKE_NM} -DC --defined-only $<TARGET_FILE:shared_fibril>)
  set_tests_properties(exports PROPERTIES PASS_REGULAR_EXPRESSION "fibril::einsum"
                       FAIL_REGULAR_EXPRESSION "backend::|platform::|cpu::|fibers::|io::|Layout::|TensorState::|ValuePins::")
endif()
