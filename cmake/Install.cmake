# The package that find_package(fibril) finds.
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
