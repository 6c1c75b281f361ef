// Fibril on a GPU, beside cuSPARSE and a device-to-device copy. A time is the best of five runs.
// Fibril's include allocating the result. cuSPARSE gets its buffers beforehand.
#include <cusparse.h>
#include <fibril/fibril.h>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <source_location>

namespace fb = fibril;

namespace {

constexpr int count = 100'000'000;

void require(int status, std::source_location where = std::source_location::current()) {
  if (status == 0) return;
  std::printf("status %d on line %u\n", status, where.line());
  std::exit(1);
}

template <class T>
std::shared_ptr<T> device_array(std::size_t size) {
  T* address = nullptr;
  require(cudaMalloc(&address, std::max<std::size_t>(size, 1) * sizeof(T)));
  return {address, cudaFree};
}

template <class T>
T* address_of(const fb::Array& array) {
  return static_cast<T*>(const_cast<void*>(array.address()));
}

template <class Call, class Prepare = void (*)()>
double milliseconds(Call call, Prepare prepare = [] {}) {
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int run = 0; run < 5; ++run) {
    prepare();
    require(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    call();
    require(cudaDeviceSynchronize());
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

void report(const char* job, double ours, const char* peer, double theirs) {
  std::printf("%-16s %8.2f ms   %-9s %8.2f ms   ratio %.2f\n", job, ours, peer, theirs,
              ours / theirs);
}

fb::Tensor random_on_gpu(const fb::Shape& shape, const fb::Format& format) {
  return to_device(fb::random(shape, count, {.format = format}), fb::Device::cuda);
}

void race_reshapes() {
  const fb::Tensor cube = random_on_gpu({4000, 3000, 2000}, "coo");
  const auto from = device_array<char>(cube.nbytes());
  const auto to = device_array<char>(cube.nbytes());
  const double copy = milliseconds(
      [&] { require(cudaMemcpy(to.get(), from.get(), cube.nbytes(), cudaMemcpyDeviceToDevice)); });
  report("reshape, merge", milliseconds([&] { reshape(cube, {4000, -1}); }), "copy", copy);
  report("reshape, regroup", milliseconds([&] { reshape(cube, {1500, 6400, 2500}); }), "copy",
         copy);
}

/// The entries come in the order of columns, and are wanted in that of rows.
void race_sort(cusparseHandle_t handle, int side) {
  const fb::Tensor source = random_on_gpu({side, side}, "csc");
  const std::vector<fb::Array> coords = source.coords();
  const fb::Array values = source.data();
  const auto rows = device_array<int>(count);
  const auto columns = device_array<int>(count);
  const auto order = device_array<int>(count);
  const auto sorted = device_array<double>(count);
  std::size_t bytes = 0;
  require(
      cusparseXcoosort_bufferSizeExt(handle, side, side, count, rows.get(), columns.get(), &bytes));
  const auto room = device_array<char>(bytes);
  cusparseDnVecDescr_t from;
  cusparseSpVecDescr_t to;
  require(cusparseCreateDnVec(&from, count, address_of<double>(values), CUDA_R_64F));
  require(cusparseCreateSpVec(&to, count, count, order.get(), sorted.get(), CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  const auto unsort = [&] {
    require(cudaMemcpy(rows.get(), coords[0].address(), coords[0].nbytes(), cudaMemcpyDefault));
    require(cudaMemcpy(columns.get(), coords[1].address(), coords[1].nbytes(), cudaMemcpyDefault));
    thrust::sequence(thrust::device, order.get(), order.get() + count);
  };
  const auto sort = [&] {
    require(cusparseXcoosortByRow(handle, side, side, count, rows.get(), columns.get(), order.get(),
                                  room.get()));
    require(cusparseGather(handle, from, to));
  };
  report("from_coords",
         milliseconds([&] { fb::from_coords({coords[0], coords[1]}, values, source.shape()); }),
         "cuSPARSE", milliseconds(sort, unsort));
}

void race_csr_to_csc(cusparseHandle_t handle, int side) {
  const fb::Tensor matrix = random_on_gpu({side, side}, "csr");
  const fb::Storage& in = matrix.storage();
  const auto positions = device_array<int>(side + 1);
  const auto rows = device_array<int>(count);
  const auto values = device_array<double>(count);
  const auto with_arguments = [&](auto function, auto last) {
    require(function(handle, side, side, count, in.values().address(),
                     address_of<int>(in.positions(1)), address_of<int>(in.coordinates(1)),
                     values.get(), positions.get(), rows.get(), CUDA_R_64F, CUSPARSE_ACTION_NUMERIC,
                     CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
  };
  std::size_t bytes = 0;
  with_arguments(cusparseCsr2cscEx2_bufferSize, &bytes);
  const auto room = device_array<char>(bytes);
  report("CSR to CSC", milliseconds([&] { asformat(matrix, "csc"); }), "cuSPARSE",
         milliseconds([&] { with_arguments(cusparseCsr2cscEx2, room.get()); }));
}

void race_densifying(cusparseHandle_t handle, std::int64_t side) {
  const fb::Tensor matrix = random_on_gpu({side, side}, "csr");
  const fb::Storage& in = matrix.storage();
  const auto cells = device_array<double>(side * side);
  cusparseSpMatDescr_t from;
  cusparseDnMatDescr_t to;
  require(cusparseCreateCsr(&from, side, side, count, address_of<int>(in.positions(1)),
                            address_of<int>(in.coordinates(1)), address_of<double>(in.values()),
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_64F));
  require(cusparseCreateDnMat(&to, side, side, side, cells.get(), CUDA_R_64F, CUSPARSE_ORDER_ROW));
  constexpr auto method = CUSPARSE_SPARSETODENSE_ALG_DEFAULT;
  std::size_t bytes = 0;
  require(cusparseSparseToDense_bufferSize(handle, from, to, method, &bytes));
  const auto room = device_array<char>(bytes);
  const fb::MutableArrayView out(fb::Dtype::float64, cells.get(), side * side, fb::Device::cuda);
  report("to_dense", milliseconds([&] { to_dense(matrix, out); }), "cuSPARSE", milliseconds([&] {
           require(cusparseSparseToDense(handle, from, to, method, room.get()));
         }));
}

}  // namespace

int main() {
  cusparseHandle_t handle;
  require(cusparseCreate(&handle));
  race_reshapes();
  race_sort(handle, 1'000'000);
  race_csr_to_csc(handle, 1'000'000);
  race_densifying(handle, 40'000);
}
