#include "cpu/kernels/normalize.h"

#include <atomic>
#include <cmath>

#include "core/numbers.h"
#include "cpu/kernels/executor.h"
#include "functions/sums.h"

namespace fibril::fibers {
namespace {

/// Sums the terms in 16 interleaved totals, a burst at a time, so that a short fiber costs no
/// branch that depends on its length. Reads up to a burst past the last term.
double sum_of_bursts(const double* terms, std::int64_t count) {
  using Lanes = cpu::Register<double, 4>::Type;
  using Places = cpu::Register<std::int64_t, 4>::Type;
  std::array<Lanes, burst / 4> totals{};
  do {
    cpu::unrolled<burst / 4>([&](int k) {
      Lanes some;
      cpu::load_lanes<double>(terms + (4 * k), some);
      totals[k] += Places{0, 1, 2, 3} + (4 * k) < count ? some : Lanes{};
    });
    terms += burst;
    count -= burst;
  } while (count > 0);
  const Lanes total = (totals[0] + totals[1]) + (totals[2] + totals[3]);
  return (total[0] + total[2]) + (total[1] + total[3]);
}

double square_of(double value) { return value * value; }
double square_of(ComplexDouble value) { return square_of(value.real()) + square_of(value.imag()); }

/// Normalizes a range of fibers. Each fiber's norm is repeated for its entries, so that one loop
/// divides a whole batch. Returns false if some fiber's total may have overflowed or underflowed,
/// which cannot happen for float32 values.
template <class T>
bool normalize_share(const Fibers& source, Range fibers, bool squares, T* results) {
  const Indices starts = source.starts;
  Buffer start_room;
  using Wide = std::conditional_t<Complex<T>, ComplexDouble, double>;
  std::vector<double> room;
  std::vector<double> norms(std::min(fibers.size(), tuning.tile));
  for (Range batch{fibers.begin, fibers.begin}; batch.end < fibers.end; batch.begin = batch.end) {
    batch = next_batch(starts, {batch.begin, fibers.end});
    const std::int64_t first = starts[batch.begin];
    const std::int64_t size = starts[batch.end] - first;
    if (std::ssize(room) < size + burst) room.resize(size + burst);
    const bool is_safe = cpu::vectorized([=, each = room.data(), norm = norms.data(),
                                          at = rebase(starts, batch, start_room),
                                          values = elements<T>(source.values) + first] {
      for (std::int64_t i = 0; i < size; ++i) {
        const Wide value = values[i];
        each[i] = squares ? square_of(value) : std::abs(value);
      }
      bool are_safe = true;
      for (std::int64_t k = 0; k < batch.size(); ++k) {
        const double total = sum_of_bursts(each + at[k], at[k + 1] - at[k]);
        norm[k] = total == 0 ? 1 : squares ? std::sqrt(total) : total;
        are_safe &= sizeof(T) < sizeof(Wide) || is_safe_total(total) || at[k] == at[k + 1];
      }
      for (std::int64_t k = 0; k < batch.size(); ++k) {
        fill_run(norm[k], each, {at[k], at[k + 1]}, size + burst);
      }
      for (std::int64_t i = 0; i < size; ++i)
        results[first + i] = static_cast<T>(Wide(values[i]) / each[i]);
      return are_safe;
    });
    if (!is_safe) return false;
  }
  return true;
}

}  // namespace

std::optional<Array> normalize(const Fibers& source, int order) {
  const Buffer results(source.values.dtype(), source.entries());
  std::atomic<bool> has_failed = false;
  Shares(source.starts, source.count(), 2).run([&](int, Range fibers) {
    const auto run_as = [&]<class T>(T) {
      if (results.dtype() != dtype_of<T>) return;
      if (!normalize_share(source, fibers, order == 2, results.data<T>())) has_failed = true;
    };
    run_as(float{});
    run_as(double{});
    run_as(std::complex<float>{});
    run_as(ComplexDouble{});
  });
  return has_failed ? std::nullopt : std::optional(results.array());
}

}  // namespace fibril::fibers
