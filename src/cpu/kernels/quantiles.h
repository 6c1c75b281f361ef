// Quantiles of runs of entries, whose unstored cells hold the fill.
#pragma once

#include "cpu/kernels/executor.h"
#include "functions/quantiles.h"

namespace fibril::fibers {

/// The quantiles of each run. Quantiles that equal the fill may be left out.
struct RunQuantiles {
  Array starts;   ///< Where each run's results start, as int64.
  Array numbers;  ///< Which of the quantiles each result is, as int64.
  Array values;   ///< In the widest dtype of their kind, or as floats if they are interpolated.
};

/// The wanted quantiles of each run, which must be listed in ascending order. Each run has `cells`
/// cells, stored or not. The cost follows the entries and the results, and not the number of runs
/// times the number of quantiles.
RunQuantiles quantiles_of_runs(Starts starts, const Array& values, const Scalar& fill, double cells,
                               const Quantiles& wanted);

}  // namespace fibril::fibers
