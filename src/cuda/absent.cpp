// The back end of a build without CUDA.
#include "cuda/backend.h"

namespace fibril::cuda {
namespace {

[[noreturn]] void refuse() { throw DeviceError(*why_unavailable()); }

}  // namespace

std::optional<std::string> why_unavailable() {
  return "this build of Fibril has no CUDA back end; build it with -DFIBRIL_CUDA=ON, or with "
         "pip install -Ccmake.define.FIBRIL_CUDA=ON";
}

int gpu_at(const void*) { refuse(); }
void follow_stream(void*, int) { refuse(); }
Array upload(const Array&, std::optional<int>) { refuse(); }
Array download(const Array&) { refuse(); }
Scalar fetch(ArrayView, std::int64_t) { refuse(); }
Array cast_array(ArrayView, Dtype) { refuse(); }
Array allocate_on(int, Dtype, const Natural&) { refuse(); }
Array filled(const Scalar&, std::int64_t, int) { refuse(); }
Array iota(std::int64_t, std::int64_t, int) { refuse(); }
Array pick(const Array&, const Array&) { refuse(); }
std::vector<Array> unravel(const Array&, const Shape&) { refuse(); }
Array where_true(const Array&) { refuse(); }
Array wrap_indices(ArrayView, std::int64_t, int) { refuse(); }
std::uint64_t upper_bound_of(ArrayView) { refuse(); }
std::int64_t count_equal(const Array&, const Scalar&) { refuse(); }
bool is_uniform(const Array&) { refuse(); }
Array evaluate(Unary, const Array&) { refuse(); }
Array evaluate(const BinaryDtypes&, const Array&, const Array&) { refuse(); }
Array select(const Array&, const Array&, const Array&, Dtype) { refuse(); }
Tensor build(std::span<const ArrayView>, ArrayView, const Layout&, const Scalar&, Duplicates) {
  refuse();
}
Tensor from_dense(ArrayView, const Layout&, const Layout&, const Scalar&) { refuse(); }
Tensor from_levels(const Layout&, std::span<const LevelViews>, ArrayView, const Scalar&) {
  refuse();
}
Tensor change_layout(const Tensor&, const LayoutPlan&, const Layout&, bool) { refuse(); }
void to_dense(const Tensor&, MutableArrayView) { refuse(); }
Array to_dense(const Tensor&) { refuse(); }
std::vector<Array> coords(const Tensor&) { refuse(); }
Array data(const Tensor&) { refuse(); }
Array spread_over_slots(const Tensor&, const Array&, const Scalar&) { refuse(); }
Tensor select(const Tensor&, const Region&, const Layout&) { refuse(); }
Tensor band(const Tensor&, int, int, std::int64_t, std::int64_t) { refuse(); }
Tensor broadcast(const Tensor&, const Shape&) { refuse(); }
Tensor place(std::span<const Tensor>, std::span<const Shape>, const Layout&, const Scalar&) {
  refuse();
}
Tensor cells_of_either(const Tensor&, const Tensor&, const Layout&) { refuse(); }
Tensor cells_of_both(const Tensor&, const Tensor&) { refuse(); }
Array values_at(const Tensor&, const std::vector<Array>&, std::int64_t) { refuse(); }
Tensor merge(const BinaryDtypes&, const Tensor&, const Tensor&, const Layout&, const Scalar&) {
  refuse();
}
Tensor reduce(const Tensor&, const Axes&, const FoldOptions&, const Scalar&) { refuse(); }
void softmax(const Tensor&, int, const Array&, MutableArrayView) { refuse(); }
void fiber_totals(const Tensor&, int, const Array&, MutableArrayView) { refuse(); }
std::optional<Array> normalize(const Tensor&, int) { refuse(); }
void multiply_rows(const Tensor&, const RowProduct&, const Destination&) { refuse(); }
Array multiply_dense(const Tensor&, const ProductAxes&, const DenseProduct&, Summation) {
  refuse();
}
ListedRows multiply_listed_rows(const Tensor&, const ProductAxes&, const DenseProduct&) {
  refuse();
}
Array sample_dense(const Tensor&, std::span<const SampledOperand>, Dtype, Dtype) { refuse(); }
void write_sums(const Array&, const Destination&) { refuse(); }

}  // namespace fibril::cuda
