# What find_package(fibril) finds.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fibril)
install(TARGETS fibril EXPORT fibril INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/fibril TYPE INCLUDE)
install(EXPORT fibril NAMESPACE fibril:: FILE fibril-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(fibril-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/fibril-config.cmake.in fibril-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fibril-config.cmake
              ${PROJECT_BINARY_DIR}/fibril-config-version.cmake
        DESTINATION ${package_dir})

# The same for pkg-config. Its paths are relative to the file, so that the prefix can move.
set(private_libraries "-lz -pthread")
if(CMAKE_DL_LIBS)
  string(APPEND private_libraries " -l${CMAKE_DL_LIBS}")
endif()
if(FIBRIL_CUDA)
  string(APPEND private_libraries " -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -lrt")
endif()
get_target_property(library_type fibril TYPE)
set(public_libraries "")
if(library_type STREQUAL STATIC_LIBRARY)
  set(public_libraries ${private_libraries})
endif()
file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/fibril.pc.in fibril.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fibril.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
