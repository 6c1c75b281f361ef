// The whole-array steps that operations combine between their calls to backend.h.
#pragma once

#include "backend/dense_product.h"
#include "core/tensor.h"
#include "cpu/kernels/copies.h"
#include "cpu/kernels/filled_product.h"
#include "cpu/kernels/functions.h"
#include "cpu/kernels/tally.h"
#include "cpu/kernels/votes.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/packed_coordinates.h"
#include "cpu/layout/entries/random.h"
#include "cpu/simd/values.h"
#include "cpu/simd/vectorized.h"

namespace fibril::backend {

// These functions run only on the CPU.

using cpu::add_with_carry, cpu::are_finite, cpu::BinaryKernel, cpu::filled_buffer, cpu::iota;
using cpu::all_but, cpu::progression, cpu::ravel;
using cpu::boxes_of, cpu::members_of_nodes, cpu::multiply_filled_rows;
using cpu::cast_elements, cpu::copies_of, cpu::evaluate_loop, cpu::vectorized;
using cpu::derive_seed, cpu::random_distinct, cpu::random_integers, cpu::random_values;
using cpu::FillWatch, cpu::is_zero, cpu::same_value;
using cpu::keys_of_values, cpu::tally_bins;
using cpu::majority_candidate, cpu::most_copies, cpu::total_of, cpu::total_where_equal;
using cpu::pack_coordinates, cpu::unpack_coordinates;

// These functions put their result on the device of `other`. They copy from the CPU to a GPU where
// needed, but never from a GPU to the CPU.

Array beside(const Tensor& other, const Array& array);
Tensor beside(const Tensor& other, const Tensor& tensor);
/// An uninitialised array of `count` rows of `width` elements. `what` names the array in the error
/// if memory is short.
Array allocate_beside(const Tensor& other, Dtype dtype, std::int64_t count, std::int64_t width,
                      std::string_view what);
Array filled_beside(const Tensor& other, const Scalar& value, std::int64_t size);
Array iota_beside(const Tensor& other, std::int64_t count, std::int64_t first);

/// The array itself, or a copy if it is on the GPU.
Array on_cpu(const Array& array);

// These functions run on the device of their arguments. Each is documented at the function of the
// same name in namespace `cpu`.

Array cast_array(ArrayView from, Dtype dtype);
Array as_dtype(const Array& from, Dtype dtype);

Scalar first_of(const Array& values);
std::int64_t count_equal(const Array& values, const Scalar& value);
bool holds_fill(const Array& values, const Scalar& fill);
bool is_uniform(const Array& values);
/// A guess, from a small sample, at the value that most elements hold. `values` must not be empty.
Scalar guess_majority(const Array& values);

Array where_true(const Array& flags);
Array pick(const Array& from, const Array& index);
std::vector<Array> pick(std::vector<Array> columns, const Array& index);
std::vector<Array> unravel(const Array& positions, const Shape& shape);
Array wrap_indices(ArrayView indices, std::int64_t extent, int axis);

/// An operand of one element is broadcast. It may be on the CPU even if the others are on a GPU.
Array evaluate(Unary function, const Array& values);
Array evaluate(const BinaryKernel& kernel, const Array& left, const Array& right);
Array select(const Array& condition, const Array& x, const Array& y, Dtype dtype);

/// Casts the sums of a product to the dtype `wide`, and writes them to `result`.
void write_sums(const Array& sums, Dtype wide, const Destination& result);

}  // namespace fibril::backend
