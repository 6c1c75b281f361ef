# The sources and options that differ between systems.
if(MSVC)
  message(FATAL_ERROR "Fibril needs 128-bit integers and vector types, so on Windows it builds with "
                      "MinGW. See docs/platforms.md.")
endif()

if(WIN32)
  set(platform_folders windows generic)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT FIBRIL_WITHOUT_LINUX)
  set(platform_folders posix linux)
else()
  set(platform_folders posix generic)
endif()
list(TRANSFORM platform_folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/platform/\\0/*.cpp")
file(GLOB platform_sources CONFIGURE_DEPENDS src/platform/*.cpp ${platform_folders})
target_sources(fibril PRIVATE ${platform_sources})
target_link_libraries(fibril PRIVATE ${CMAKE_DL_LIBS})

if(WIN32)
  # windows.h defines macros such as `near` and `far`, which must reach no other file.
  set_source_files_properties(${platform_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(fibril PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC does not align the stack for AVX there, and its objects have too many sections.
    add_compile_options(-Wa,-muse-unaligned-vector-move,-mbig-obj)
    target_compile_options(fibril PRIVATE -Wa,-muse-unaligned-vector-move,-mbig-obj)
    target_compile_options(fibril PRIVATE -Wno-attributes)  # Symbols have no visibility there.
  endif()
elseif(NOT APPLE)
  # Exported functions may still be inlined within the library.
  target_compile_options(fibril PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
endif()
