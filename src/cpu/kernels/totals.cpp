#include "cpu/kernels/totals.h"

#include <cstring>
#include <vector>

#include "core/numbers.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

template <class Visit>
void visit_sums(Dtype dtype, Visit visit) {
  dtype == Dtype::float32 ? visit.template operator()<float>() : visit_wide(dtype, visit);
}

template <class Sum>
void scale_sums(std::span<Sum> sums, const Destination::Scales& scales, ArrayView cells) {
  const auto alpha = cast_scalar(scales.alpha, dtype_of<Sum>).template as<Sum>();
  const auto beta = cast_scalar(scales.beta, dtype_of<Sum>).template as<Sum>();
  if (alpha != Sum{1}) {
    for (Sum& sum : sums) sum = times(alpha, sum);
  }
  constexpr std::int64_t step = 128;
  std::array<Sum, step> old;
  for (std::int64_t done = 0; beta != Sum{} && done < std::ssize(sums); done += step) {
    const std::int64_t count = std::min(step, std::ssize(sums) - done);
    cast_elements(cells, {done, done + count}, dtype_of<Sum>, old.data());
    for (std::int64_t i = 0; i < count; ++i) sums[done + i] += times(beta, old[i]);
  }
}

}  // namespace

void write_sums(MutableArrayView sums, const Destination& result, std::int64_t first) {
  const Dtype dtype = result.cells.dtype();
  if (result.scales) {
    visit_sums(sums.dtype(), [&]<class Sum>() {
      scale_sums(std::span(static_cast<Sum*>(sums.data()), sums.size()), *result.scales,
                 {dtype, result.at(first), sums.size()});
    });
  }
  cast_elements(read_only(sums), {0, sums.size()}, dtype, result.at(first));
}

void add_sums(MutableArrayView sums, const void* more) {
  visit_sums(sums.dtype(), [&]<class Sum>() {
    vectorized([to = static_cast<Sum*>(sums.data()), from = static_cast<const Sum*>(more),
                count = sums.size()] { std::transform(to, to + count, from, to, std::plus{}); });
  });
}

void sum_chunks(int chunks, int threads, MutableArrayView totals,
                FunctionRef<void(int chunk, void* sums)> work) {
  const int width = itemsize(totals.dtype());
  std::vector<Buffer> own(std::min(chunks, threads));
  for (int done = 0; done < chunks; done += threads) {
    const int count = std::min(threads, chunks - done);
    parallel_for(count, threads, [&](std::int64_t k) {
      const bool is_first = done + k == 0;
      if (!is_first && !own[k]) own[k] = Buffer(totals.dtype(), totals.size());
      void* sums = is_first ? totals.data() : own[k].at(0);
      std::memset(sums, 0, totals.size() * width);
      work(done + static_cast<int>(k), sums);
    });
    const auto later = std::span(own).first(count).subspan(done == 0 ? 1 : 0);
    Parts(totals.size(), threads_for(totals.size() * std::ssize(later) / 4))
        .run([&](int, Range part) {
          void* sums = static_cast<std::byte*>(totals.data()) + (part.begin * width);
          for (const Buffer& more : later)
            add_sums({totals.dtype(), sums, part.size()}, more.at(part.begin));
        });
  }
}

}  // namespace fibril::cpu
