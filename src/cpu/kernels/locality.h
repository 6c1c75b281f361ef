// Estimates of whether a loop over some indices stays in cache.
#pragma once

#include "cpu/kernels/indices.h"

namespace fibril::fibers {

/// Whether `count` indices fall in too many groups of neighbours for the groups to stay in cache.
/// The distance between the groups does not matter: a stencil in three dimensions reaches far, but
/// to few places.
bool is_scattered(Indices indices, std::int64_t count);

/// Whether most of a few stretches of `indices` are not scattered, as in a band or a mesh.
bool is_local(const Array& indices);

}  // namespace fibril::fibers
