// Fibril: N-dimensional sparse tensors, exact at any size.
#pragma once

#include <fibril/builder.h>
#include <fibril/create.h>
#include <fibril/errors.h>
#include <fibril/io.h>
#include <fibril/layout.h>
#include <fibril/tensor.h>
#include <fibril/threads.h>
