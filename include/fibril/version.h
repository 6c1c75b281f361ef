// The version of these headers. The build and the Python package take theirs from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): #if needs macros.
#define FIBRIL_VERSION_MAJOR 0
#define FIBRIL_VERSION_MINOR 3
#define FIBRIL_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
#define FIBRIL_VERSION_STRING "0.3.0"
