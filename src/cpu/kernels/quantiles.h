// Quantiles of runs of entries, whose unstored cells hold the fill.
#pragma once

#include "cpu/kernels/executor.h"
#include "functions/quantiles.h"

namespace fibril::fibers {

/// The quantiles of each run, but for some that are only the fill.
struct RunQuantiles {
  Array starts;   ///< Where each run's results start, as int64.
  Array numbers;  ///< Which of the quantiles each result is, as int64.
  Array values;   ///< In the widest dtype of their kind, or as floats if they are interpolated.
};

/// Each run has that many cells, and the quantiles must ascend. The cost follows the entries and
/// the results, and not the number of runs times that of the quantiles.
RunQuantiles quantiles_of_runs(Starts starts, const Array& values, const Scalar& fill, double cells,
                               const Quantiles& wanted);

}  // namespace fibril::fibers
