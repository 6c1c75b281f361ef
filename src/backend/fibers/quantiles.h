// Quantiles of runs. A run's unstored cells all hold the fill, so they are only counted.
#pragma once

#include "backend/fibers/runs.h"
#include "functions/quantiles.h"

namespace fibril::fibers {

/// For each quantile, its value in each run of so many cells, in the widest dtype of its kind.
std::vector<Array> quantiles_of_runs(Starts starts, const Array& values, const Scalar& fill,
                                     double cells, const Quantiles& wanted);

}  // namespace fibril::fibers
