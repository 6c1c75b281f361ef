// Coordinates that another stream is still computing must be waited for, in the order of streams
// alone: nothing here blocks the host until Fibril does.
#include <fibril/fibril.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace {

constexpr int count = 100'000;

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::cout << cudaGetErrorString(status) << '\n';
  std::exit(1);
}

__global__ void count_down_late(std::int32_t* numbers) {
  for (const long long start = clock64(); clock64() - start < 500'000'000;) {
  }
  for (int i = threadIdx.x; i < count; i += blockDim.x) numbers[i] = count - 1 - i;
}

}  // namespace

int main() {
  cudaStream_t producer;
  cudaStream_t consumer;
  cudaEvent_t written;
  std::int32_t* numbers = nullptr;
  require(cudaStreamCreateWithFlags(&producer, cudaStreamNonBlocking));
  require(cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking));
  require(cudaEventCreate(&written));
  require(cudaMalloc(&numbers, count * sizeof(std::int32_t)));
  const fibril::ArrayView view(fibril::Dtype::int32, numbers, count, 1, fibril::Device::cuda);
  const fibril::StreamScope scope(consumer);

  // Loading a kernel for the first time may wait for the whole device, which would hide a fault.
  for (const char* round : {"warming up", "the real test"}) {
    require(cudaMemsetAsync(numbers, 0xFF, count * sizeof(std::int32_t), producer));
    count_down_late<<<1, 256, 0, producer>>>(numbers);
    require(cudaGetLastError());
    require(cudaEventRecord(written, producer));
    require(cudaStreamWaitEvent(consumer, written));
    const fibril::Tensor tensor = fibril::from_coords({view}, view, {count});
    int right = 0;
    to_device(tensor, fibril::Device::cpu)
        .for_each<std::int32_t>([&](auto cell, std::int32_t value) { right += cell[0] == value; });
    std::cout << round << ": " << right << " of " << count << " entries are right\n";
    if (right != count) return 1;
  }
  require(cudaFree(numbers));
}
