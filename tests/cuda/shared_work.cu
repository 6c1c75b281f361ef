// Counts the threads that read one long run. Every reduction, softmax and norm folds its runs so.
#include <algorithm>
#include <iostream>
#include <map>
#include <set>
#include <vector>

#include "cuda/fold_runs.cuh"

namespace fibril::cuda {
namespace {

constexpr std::int64_t length = 1 << 20;

/// Counts the entries, and writes down which thread read each.
struct Witness {
  using State = std::int64_t;

  FIBRIL_KERNEL State of(Range entries) const {
#ifdef __CUDA_ARCH__
    for (std::int64_t i = entries.begin; i < entries.end; ++i)
      readers[i] = static_cast<std::int32_t>((blockIdx.x * blockDim.x) + threadIdx.x);
#endif
    return entries.size();
  }

  FIBRIL_KERNEL void merge(State& total, State later) const { total += later; }
  FIBRIL_KERNEL void operator()(std::int64_t /*run*/, State total) const { *result = total; }

  std::int32_t* readers;
  std::int64_t* result;
};

int check_one_long_run() {
  const Call call;
  const Array readers = allocate(Dtype::int32, length);
  const Array total = allocate(Dtype::int64, 1);
  const Witness witness{address_as<std::int32_t>(readers), address_as<std::int64_t>(total)};
  fold_runs(upload(borrow(std::vector<std::int64_t>{0, length})), length, witness, witness);

  std::map<std::int32_t, std::int64_t> reads;
  std::set<std::int32_t> warps;
  for (const std::int32_t thread : download(readers).as<std::int32_t>()) {
    ++reads[thread];
    warps.insert(thread / warp_size);
  }
  std::int64_t most = 0;
  for (const auto& [thread, count] : reads) most = std::max(most, count);
  std::cout << length << " entries were read by " << reads.size() << " threads in " << warps.size()
            << " warps, and at most " << most << " by one thread\n";
  const bool is_right = download(total).as<std::int64_t>()[0] == length;
  return is_right && warps.size() >= 256 && most <= 128 ? 0 : 1;
}

}  // namespace
}  // namespace fibril::cuda

int main() { return fibril::cuda::check_one_long_run(); }
