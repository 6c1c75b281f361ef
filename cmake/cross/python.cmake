# Stands in for FindPython, which cannot look into the Python of another system.
# FOREIGN_PYTHON_HEADERS is that Python's include folder, and FOREIGN_PYTHON_LIBRARY its DLL, if any.
add_executable(Python::Interpreter IMPORTED)
add_library(Python::Module INTERFACE IMPORTED)
set(Python_VERSION 3.13)
set(Python_INCLUDE_DIRS ${FOREIGN_PYTHON_HEADERS})
target_include_directories(Python::Module SYSTEM INTERFACE ${FOREIGN_PYTHON_HEADERS})
target_link_libraries(Python::Module INTERFACE ${FOREIGN_PYTHON_LIBRARY})
if(WIN32)
  set(NB_SUFFIX .pyd)
else()
  set(NB_SUFFIX .so)
endif()
set(NB_SUFFIX_S ${NB_SUFFIX})
