// Reductions, on a run of sorted entries for each group. The folders are the CPU's, but `fold_runs`
// combines the values in another order, so sums may round differently.
#include "core/shape.h"
#include "cuda/fold_runs.cuh"
#include "cuda/runs.cuh"
#include "functions/folders.h"

namespace fibril::cuda {
namespace {

/// The entries, a run for each group.
struct Groups {
  SortedEntries sorted;
  Array starts;
  Array positions;  ///< Each entry's position among its group's cells, if the fold needs it.
};

/// Serves as both the `fold` and the `finish` argument of `fold_runs`.
template <class Folder>
struct FoldValues {
  using State = typename Folder::State;

  FIBRIL_KERNEL State of(Range entries) const {
    State state{};
    for (std::int64_t i = entries.begin; i < entries.end; ++i) {
      folder.add(state, Folder::reads_values ? values[i] : typename Folder::Input{},
                 Folder::has_positions ? positions[i] : 0);
    }
    return state;
  }

  FIBRIL_KERNEL void merge(State& state, const State& later) const { Folder::merge(state, later); }

  FIBRIL_KERNEL void operator()(std::int64_t group, const State& state) const {
    results[group] = folder.finish(state);
  }

  Folder folder;
  const typename Folder::Input* values;
  Column positions;
  typename Folder::Result* results;
};

template <class Folder>
Array fold_as(const Folder& folder, const Groups& groups, Dtype input, Dtype output) {
  const Array& given = groups.sorted.entries.values;
  const Array values = Folder::reads_values ? as_contiguous(given, input) : given;
  const Array results = allocate(output, groups.starts.size() - 1);
  const FoldValues<Folder> fold{folder, address_as<const typename Folder::Input>(values),
                                groups.positions, address_as<typename Folder::Result>(results)};
  fold_runs(groups.starts, values.size(), fold, fold);
  return results;
}

struct FoldGroups {
  template <class Folder>
  Array operator()(const Folder& folder) const {
    using Input = typename Folder::Input;
    if constexpr (!Complex<Input>) {
      return fold_as(folder, groups, dtype_of<Input>, dtype_of<typename Folder::Result>);
    } else if constexpr (Folder::is_plain) {
      const PlainFolder<ComplexParts<double>> of_parts{folder.divisor};
      return fold_as(of_parts, groups, Dtype::complex128, Dtype::complex128);
    } else {
      refuse_on_gpu("reducing complex numbers, but for a sum or a mean with the fill 0,");
    }
  }

  const Groups& groups;
};

}  // namespace

Tensor reduce(const Tensor& tensor, const Axes& kept, const FoldOptions& options,
              const Scalar& fill) {
  const Call call(tensor);
  const bool has_positions =
      options.reduction == Reduction::argmin || options.reduction == Reduction::argmax;
  const bool counts_fill = options.reduction == Reduction::count && options.fill.as<bool>();
  if ((has_positions || counts_fill) && !options.cells.to_int64()) {
    refuse_on_gpu("a count or a position among 2^63 cells or more");
  }
  const Axes placing = has_positions ? other_axes(kept, tensor.ndim()) : Axes();
  Groups groups{sorted_on(tensor, joined(kept, placing)), {}, {}};
  const Entries& entries = groups.sorted.entries;
  groups.starts = starts_of_runs(entries, kept);
  if (has_positions) {
    groups.positions = weighted_sum(items_at(entries.columns, placing),
                                    strides_of(items_at(tensor.shape(), placing)), entries.size());
  }
  const Array wide = visit_folder(options, FoldGroups{groups});
  Entries results{items_at(entries.columns, kept),
                  wide.dtype() == fill.dtype() ? wide : cast_array(wide, fill.dtype())};
  for (Array& column : results.columns) {
    column = gather(column, part_of(groups.starts, 0, results.size()));
  }
  return make_tensor(results.at(list_unless_all(flag_non_fills(results.values, fill))),
                     {items_at(tensor.shape(), kept), Format()}, fill);
}

}  // namespace fibril::cuda
