add_executable(fuzz fuzz.cpp)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz PRIVATE fibril ZLIB::ZLIB)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
