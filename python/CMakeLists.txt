if(NOT TARGET Python::Module)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core FREE_THREADED NB_SUPPRESS_WARNINGS NOSTRIP ${bindings})
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
set(FIBRIL_PREBUILT "" CACHE FILEPATH "A libfibril.a of these sources, without CUDA, to link as it is")
if(FIBRIL_PREBUILT)
  set_target_properties(fibril PROPERTIES EXCLUDE_FROM_ALL ON)
  target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(_core PRIVATE ${FIBRIL_PREBUILT} Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
else()
  target_link_libraries(_core PRIVATE fibril)
endif()
# The extension exports only its entry point, so its calls to the library are direct.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
# A wheel cannot count on MinGW's own libraries being installed.
target_link_options(_core PRIVATE $<$<BOOL:${MINGW}>:-static>)
install(TARGETS _core LIBRARY DESTINATION fibril COMPONENT python EXCLUDE_FROM_ALL)

# The stubs are made by importing the extension, which only its own system can do.
if(CMAKE_CROSSCOMPILING)
  return()
endif()
nanobind_add_stub(stubs MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core>
                  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/bindings/stubs.txt DEPENDS _core)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION fibril COMPONENT python
        EXCLUDE_FROM_ALL)
