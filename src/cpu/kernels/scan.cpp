#include "cpu/kernels/scan.h"

#include <numeric>

#include "core/numbers.h"
#include "core/text.h"
#include "cpu/kernels/executor.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/values.h"
#include "plan/kernels.h"

namespace fibril::fibers {
namespace {

template <class T>
T next_total(T total, T value, Reduction reduction) {
  // Signed sums and products are computed as uint64.
  if constexpr (!std::same_as<T, std::int64_t>) {
    if (reduction == Reduction::sum) return total + value;
    if (reduction == Reduction::prod) return times(total, value);
  }
  return beats(value, total, reduction == Reduction::min) ? value : total;
}

/// Each entry begins two stretches of cells: its own cell, and the unstored cells after it. Returns
/// the running total in each stretch.
template <class T>
Array totals_of_stretches(const Tensor& tensor, Starts starts, const std::int64_t* inner,
                          Reduction reduction) {
  const Array values = cpu::as_dtype(tensor.data(), dtype_of<T>);
  const T fill = cast_scalar(tensor.fill_value(), dtype_of<T>).template as<T>();
  const Buffer totals(dtype_of<T>, 2 * values.size());
  for_runs(starts, [=, from = elements<T>(values), to = totals.data<T>()](auto, Range entries) {
    T total = fill;
    for (std::int64_t i = entries.begin; i < entries.end; ++i) {
      if (i > entries.begin && inner[i] > inner[i - 1] + 1) total = to[(2 * i) - 1];
      to[2 * i] = total = inner[i] == 0 ? from[i] : next_total(total, from[i], reduction);
      to[(2 * i) + 1] = next_total(total, fill, reduction);
    }
  });
  return cpu::as_dtype(totals.array(), tensor.dtype());
}

/// How many cells of each stretch are stored: all or none.
Buffer lengths_of_stretches(Starts starts, const std::int64_t* inner, std::int64_t extent,
                            const Array& totals, const Scalar& fill) {
  const Buffer flags = cpu::filled_buffer(std::uint8_t{1}, totals.size());
  cpu::unflag_fills(totals.data(), fill, flags.data<std::uint8_t>(), totals.size());
  const Buffer lengths(Dtype::int64, totals.size());
  for_runs(starts, [=, is_stored = flags.data<std::uint8_t>(), to = lengths.data<std::int64_t>()](
                       std::int64_t, Range entries) {
    for (std::int64_t i = entries.begin; i < entries.end; ++i) {
      const std::int64_t next = i + 1 < entries.end ? inner[i + 1] : extent;
      to[2 * i] = is_stored[2 * i];
      to[(2 * i) + 1] = is_stored[(2 * i) + 1] * (next - inner[i] - 1);
    }
  });
  return lengths;
}

void require_room_for_totals(std::span<const std::int64_t> lengths, const Tensor& tensor) {
  const UInt128 sum = std::accumulate(lengths.begin(), lengths.end(), UInt128{0});
  Natural count = Natural(static_cast<std::uint64_t>(sum >> 64)) * (1ULL << 32);
  count.multiply_add(1ULL << 32, static_cast<std::uint64_t>(sum));
  require_memory(count * (itemsize(tensor.dtype()) + (8 * (tensor.ndim() + 1))),
                 cat("storing ", count, " running totals"),
                 "take them of a slice, or along a shorter axis");
}

}  // namespace

Tensor accumulate(const Tensor& tensor, Reduction reduction) {
  const Fibers source = fibers_of(tensor);
  const Array wide_starts = cpu::as_dtype(source.starts, Dtype::int64);
  const Starts starts = wide_starts.as<std::int64_t>();
  const Array coordinates = cpu::as_dtype(source.inner, Dtype::int64);
  const auto* inner = elements<std::int64_t>(coordinates);
  const std::int64_t extent = source.extent;

  const auto scan = [&]<class T>() {
    return totals_of_stretches<T>(tensor, starts, inner, reduction);
  };
  const bool compares_signs = (reduction == Reduction::min || reduction == Reduction::max) &&
                              is_integer(tensor.dtype()) && !is_unsigned(tensor.dtype());
  const Array totals =
      compares_signs ? scan.operator()<std::int64_t>() : visit_wide(tensor.dtype(), scan);
  const Array lengths =
      lengths_of_stretches(starts, inner, extent, totals, tensor.fill_value()).array();
  require_room_for_totals(lengths.as<std::int64_t>(), tensor);

  const Array places = cpu::starts_of(
      lengths.size(), [length = lengths.as<std::int64_t>()](auto k) { return length[k]; });
  const Starts place = places.as<std::int64_t>();
  const Buffer cells(Dtype::int64, place.back());
  for_runs(place, [=, to = cells.data<std::int64_t>()](std::int64_t stretch, Range own) {
    std::iota(to + own.begin, to + own.end, inner[stretch / 2] + (stretch % 2));
  });
  const Array new_starts = cpu::starts_of(std::ssize(starts) - 1, [=](std::int64_t run) {
    return place[2 * starts[run + 1]] - place[2 * starts[run]];
  });
  return tensor_of(
      Fibers{new_starts, cells.array(), cpu::repeat(totals, places), extent, source.outer},
      without_padding(layout_of(tensor)), tensor.fill_value());
}

}  // namespace fibril::fibers
