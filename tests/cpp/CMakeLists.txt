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
target_link_options(fibril_tests PRIVATE LINKER:--wrap=fsync)  # See sync_test.cpp.
add_test(NAME fibril_tests COMMAND fibril_tests --gtest_brief=1)

# A program of its own, since it replaces the allocator.
add_executable(allocation_tests allocation/allocation_test.cpp)
target_include_directories(allocation_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(allocation_tests PRIVATE fibril GTest::gtest_main)
target_compile_options(allocation_tests PRIVATE -O1)
target_link_options(allocation_tests PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=free)
add_test(NAME allocation_tests COMMAND allocation_tests --gtest_brief=1)

# The tests start more threads than there are cores, and those must not spin while they wait.
set_tests_properties(fibril_tests allocation_tests PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
