// Fibril on a GPU, beside cuSPARSE and a device-to-device copy. A time is the best of five runs.
// Fibril's include allocating the result. cuSPARSE gets its buffers beforehand, and must give the
// same answer.
//
//   gpu_benchmark copies ENTRIES
//   gpu_benchmark cusparse
#include <cusparse.h>
#include <fibril/fibril.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/random.h>
#include <thrust/sequence.h>
#include <thrust/shuffle.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <source_location>
#include <string_view>
#include <vector>

namespace fb = fibril;

namespace {

int count = 100'000'000;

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

template <class T>
bool equal(const fb::Array& ours, const std::shared_ptr<T>& theirs) {
  const T* first = address_of<T>(ours);
  return thrust::equal(thrust::device, first, first + ours.size(), theirs.get());
}

/// cuSPARSE's result. For COO, `major` has the rows, and otherwise the positions.
struct Matrix {
  bool equals(const fb::Tensor& tensor) const {
    const fb::Storage& ours = tensor.storage();
    return tensor.nnz() == count && equal(ours.values(), values) &&
           equal(ours.coordinates(1), minor) &&
           equal(ours.coordinates(0) ? ours.coordinates(0) : ours.positions(1), major);
  }

  std::shared_ptr<int> major = device_array<int>(count);
  std::shared_ptr<int> minor = device_array<int>(count);
  std::shared_ptr<double> values = device_array<double>(count);
};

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

int disagreements = 0;

void report(const char* job, double ours, double theirs, bool agree) {
  std::printf("%-24s %7.2f ms   cuSPARSE %7.2f ms   speed-up %.2f%s\n", job, ours, theirs,
              theirs / ours, agree ? "" : "   THE ANSWERS DIFFER");
  disagreements += !agree;
}

fb::Tensor random_on_gpu(const fb::Shape& shape, const fb::Format& format) {
  return to_device(fb::random(shape, count, {.format = format}), fb::Device::cuda);
}

fb::Tensor dense_on_gpu(std::int64_t rows, std::int64_t columns) {
  return to_device(fb::random({rows, columns}, rows * columns, {.format = "dense"}),
                   fb::Device::cuda);
}

void race_copying() {
  const fb::Tensor cube = random_on_gpu({4000, 3000, 2000}, "coo");
  const auto from = device_array<char>(cube.nbytes());
  const auto to = device_array<char>(cube.nbytes());
  const double copy = milliseconds(
      [&] { require(cudaMemcpy(to.get(), from.get(), cube.nbytes(), cudaMemcpyDeviceToDevice)); });
  const auto time = [&](const char* job, auto call) {
    const double ours = milliseconds(call);
    std::printf("%-24s %7.2f ms   copy     %7.2f ms   copies %.2f\n", job, ours, copy, ours / copy);
  };
  time("reshape, merge", [&] { reshape(cube, {4000, -1}); });
  time("reshape, regroup", [&] { reshape(cube, {1500, 6400, 2500}); });
  time("transpose (2, 0, 1)", [&] { transpose(cube, {2, 0, 1}, {"coo"}); });

  const fb::Tensor other =
      to_device(fb::random(cube.shape(), count, {.seed = 1}), fb::Device::cuda);
  const std::vector<std::int64_t> picks{7, 3000, 7, 12, 2500};
  const std::vector factors{cube, dense_on_gpu(3000, 16), dense_on_gpu(2000, 16)};
  time("times a number", [&] { 2.5 * cube; });
  time("add two", [&] { cube + other; });
  time("sum, last axis", [&] { sum(cube, {fb::Axes{2}}); });
  time("sum, first axis", [&] { sum(cube, {fb::Axes{0}}); });
  time("total", [&] { sum(cube); });
  time("slice two axes", [&] { fb::index(cube, {fb::Slice{100, 3000}, fb::Slice{0, 3000, 2}}); });
  time("take", [&] { take(cube, picks, 0); });
  time("concatenate", [&] { fb::concatenate({cube, other}); });
  time("normalize", [&] { normalize(cube, 2); });
  time("softmax", [&] { softmax(cube, 2); });
  time("MTTKRP, rank 16", [&] { einsum("ijk,jr,kr->ir", factors, {"dense"}); });

  const fb::Tensor wide = random_on_gpu({16, count}, "csr");
  const fb::Tensor tall = transpose(wide, {1, 0}, {"coo"});
  time("sum, 16 long rows", [&] { sum(wide, 1); });
  time("var, 16 long rows", [&] { var(wide, 1); });
  time("softmax, 16 long rows", [&] { softmax(wide, 1); });
  time("normalize, 16 long rows", [&] { normalize(wide, 1); });
  time("sum, 16 long columns", [&] { sum(tall, 0); });
}

/// The entries come in the order of columns, or in none, and are wanted in that of rows.
void race_sort(cusparseHandle_t handle, int side, bool shuffled) {
  const fb::Tensor source = random_on_gpu({side, side}, "csc");
  const std::vector<fb::Array> coords = source.coords();
  const fb::Array values = source.data();
  if (shuffled) {
    const auto entries = thrust::make_zip_iterator(
        address_of<int>(coords[0]), address_of<int>(coords[1]), address_of<double>(values));
    thrust::shuffle(thrust::device, entries, entries + count, thrust::default_random_engine());
  }
  const Matrix out;
  const auto order = device_array<int>(count);
  std::size_t bytes = 0;
  require(cusparseXcoosort_bufferSizeExt(handle, side, side, count, out.major.get(),
                                         out.minor.get(), &bytes));
  const auto room = device_array<char>(bytes);
  cusparseDnVecDescr_t from;
  cusparseSpVecDescr_t to;
  require(cusparseCreateDnVec(&from, count, address_of<double>(values), CUDA_R_64F));
  require(cusparseCreateSpVec(&to, count, count, order.get(), out.values.get(), CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  const auto unsort = [&] {
    require(
        cudaMemcpy(out.major.get(), coords[0].address(), coords[0].nbytes(), cudaMemcpyDefault));
    require(
        cudaMemcpy(out.minor.get(), coords[1].address(), coords[1].nbytes(), cudaMemcpyDefault));
    thrust::sequence(thrust::device, order.get(), order.get() + count);
  };
  const auto sort = [&] {
    require(cusparseXcoosortByRow(handle, side, side, count, out.major.get(), out.minor.get(),
                                  order.get(), room.get()));
    require(cusparseGather(handle, from, to));
  };
  const auto ours = [&] { return fb::from_coords({coords[0], coords[1]}, values, source.shape()); };
  const double theirs = milliseconds(sort, unsort);
  report(shuffled ? "sort, shuffled" : "sort, by columns", milliseconds(ours), theirs,
         out.equals(ours()));
}

void race_csr_to_csc(cusparseHandle_t handle, int side) {
  const fb::Tensor matrix = random_on_gpu({side, side}, "csr");
  const fb::Storage& in = matrix.storage();
  const Matrix out;
  const auto with_arguments = [&](auto function, auto last) {
    require(function(handle, side, side, count, in.values().address(),
                     address_of<int>(in.positions(1)), address_of<int>(in.coordinates(1)),
                     out.values.get(), out.major.get(), out.minor.get(), CUDA_R_64F,
                     CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1,
                     last));
  };
  std::size_t bytes = 0;
  with_arguments(cusparseCsr2cscEx2_bufferSize, &bytes);
  const auto room = device_array<char>(bytes);
  const auto ours = [&] { return asformat(matrix, "csc"); };
  const double theirs = milliseconds([&] { with_arguments(cusparseCsr2cscEx2, room.get()); });
  report("CSR to CSC", milliseconds(ours), theirs, out.equals(ours()));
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
  const double ours = milliseconds([&] { to_dense(matrix, out); });
  const double theirs =
      milliseconds([&] { require(cusparseSparseToDense(handle, from, to, method, room.get())); });
  report("CSR to dense", ours, theirs, equal(to_dense(matrix), cells));
}

/// The rows' lengths follow a power law, or else the entries lie on a band.
fb::Tensor structured_on_gpu(int side, bool is_skewed) {
  std::vector<int> rows(count);
  std::vector<int> columns(count);
  thrust::default_random_engine engine;
  thrust::uniform_real_distribution<double> share;
  for (int i = 0; i < count; ++i) {
    rows[i] = is_skewed ? static_cast<int>(side * std::pow(share(engine), 4)) % side : i % side;
    columns[i] = (is_skewed ? static_cast<int>(side * share(engine)) : rows[i] + (i / side)) % side;
  }
  const fb::Array values = fb::random({count}, count).data();
  return to_device(fb::from_coords({rows, columns}, values, {side, side}, {"csr"}),
                   fb::Device::cuda);
}

/// cuSPARSE sums in another order, so its answers are only close.
struct AreClose {
  __host__ __device__ bool operator()(double a, double b) const {
    return fabs(a - b) <= 1e-9 * fabs(b);
  }
};

bool are_close(const fb::Tensor& ours, const std::shared_ptr<double>& theirs) {
  const double* first = address_of<double>(ours.storage().values());
  return thrust::equal(thrust::device, first, first + ours.nnz(), theirs.get(), AreClose{});
}

cusparseSpMatDescr_t describe(const fb::Tensor& matrix, double* values) {
  cusparseSpMatDescr_t described;
  require(cusparseCreateCsr(&described, matrix.shape()[0], matrix.shape()[1], matrix.nnz(),
                            address_of<int>(matrix.storage().positions(1)),
                            address_of<int>(matrix.storage().coordinates(1)), values,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_64F));
  return described;
}

cusparseDnMatDescr_t describe(const fb::Shape& shape, double* cells) {
  cusparseDnMatDescr_t described;
  require(cusparseCreateDnMat(&described, shape[0], shape[1], shape[1], cells, CUDA_R_64F,
                              CUSPARSE_ORDER_ROW));
  return described;
}

/// `call(function, last argument)` is given cuSPARSE's function for the room, and then its product.
template <class Ours, class Call, class RoomFor, class Product>
void race_product(const char* job, Ours ours, const std::shared_ptr<double>& out, Call call,
                  RoomFor room_for, Product product) {
  std::size_t bytes = 0;
  require(call(room_for, &bytes));
  const auto room = device_array<char>(bytes);
  const double theirs = milliseconds([&] { require(call(product, room.get())); });
  report(job, milliseconds(ours), theirs, are_close(ours(), out));
}

void race_products(cusparseHandle_t handle, const fb::Tensor& matrix, std::int64_t width) {
  constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const double one = 1;
  const double zero = 0;
  const std::int64_t side = matrix.shape()[0];
  const fb::Tensor x = dense_on_gpu(side, width);
  double* cells = address_of<double>(x.storage().values());
  const auto a = describe(matrix, address_of<double>(matrix.storage().values()));
  const auto y = device_array<double>(side * width);
  const auto ours = [&] { return matmul(matrix, x, {"dense"}); };
  if (width == 1) {
    cusparseDnVecDescr_t from;
    cusparseDnVecDescr_t to;
    require(cusparseCreateDnVec(&from, side, cells, CUDA_R_64F));
    require(cusparseCreateDnVec(&to, side, y.get(), CUDA_R_64F));
    const auto spmv = [&](auto function, auto last) {
      return function(handle, plain, &one, a, from, &zero, to, CUDA_R_64F,
                      CUSPARSE_SPMV_ALG_DEFAULT, last);
    };
    return race_product("  SpMV", ours, y, spmv, cusparseSpMV_bufferSize, cusparseSpMV);
  }
  std::printf("  %ld columns\n", width);
  const auto from = describe(x.shape(), cells);
  const auto spmm = [&, to = describe(x.shape(), y.get())](auto function, auto last) {
    return function(handle, plain, plain, &one, a, from, &zero, to, CUDA_R_64F,
                    CUSPARSE_SPMM_CSR_ALG2, last);
  };
  race_product("    SpMM", ours, y, spmm, cusparseSpMM_bufferSize, cusparseSpMM);

  const auto samples = device_array<double>(matrix.nnz());
  require(cudaMemset(samples.get(), 0, matrix.nnz() * sizeof(double)));
  const auto sddmm = [&, to = describe(matrix, samples.get())](auto function, auto last) {
    return function(handle, plain, CUSPARSE_OPERATION_TRANSPOSE, &one, from, from, &zero, to,
                    CUDA_R_64F, CUSPARSE_SDDMM_ALG_DEFAULT, last);
  };
  race_product(
      "    SDDMM", [&] { return fb::einsum("ir,jr->ij", {x, x}, {.mask = matrix}); }, samples,
      sddmm, cusparseSDDMM_bufferSize, cusparseSDDMM);
}

}  // namespace

int main(int argument_count, char** arguments) {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // A run that is stopped keeps its figures.
  if (argument_count == 3 && std::string_view(arguments[1]) == "copies") {
    count = std::atoi(arguments[2]);
    race_copying();
    return 0;
  }
  cusparseHandle_t handle;
  if (cusparseCreate(&handle) == CUSPARSE_STATUS_NOT_INITIALIZED) {
    std::puts("cuSPARSE finds no GPU.");
    return 77;  // For scripts/gpu-check, this means "not checked".
  }
  race_sort(handle, 1'000'000, false);
  race_sort(handle, 1'000'000, true);
  race_csr_to_csc(handle, 1'000'000);
  race_densifying(handle, 40'000);
  for (const bool is_skewed : {false, true}) {
    std::puts(is_skewed ? "A power-law graph" : "A band");
    const fb::Tensor matrix = structured_on_gpu(4'000'000, is_skewed);
    for (const std::int64_t width : {1, 8, 64}) race_products(handle, matrix, width);
  }
  return disagreements;
}
