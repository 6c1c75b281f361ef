// All of Fibril but eigen.h. docs/cpp.md is the guide.
#pragma once

#include <fibril/builder.h>
#include <fibril/create.h>
#include <fibril/cumulative.h>
#include <fibril/device.h>
#include <fibril/diagonals.h>
#include <fibril/differences.h>
#include <fibril/elementwise.h>
#include <fibril/errors.h>
#include <fibril/indexing.h>
#include <fibril/io.h>
#include <fibril/join.h>
#include <fibril/layout.h>
#include <fibril/moves.h>
#include <fibril/order.h>
#include <fibril/print.h>
#include <fibril/products.h>
#include <fibril/reduce.h>
#include <fibril/sets.h>
#include <fibril/softmax.h>
#include <fibril/statistics.h>
#include <fibril/stored.h>
#include <fibril/tensor.h>
#include <fibril/threads.h>
#include <fibril/version.h>
#include <fibril/views.h>
