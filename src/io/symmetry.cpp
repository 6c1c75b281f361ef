#include "io/symmetry.h"

#include <fibril/builder.h>
#include <fibril/join.h>
#include <fibril/layout.h>

#include "core/dtype.h"
#include "core/errors.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/values.h"

namespace fibril::io {
namespace {

template <class T>
T reflected(T value, Symmetry symmetry) {
  if constexpr (Complex<T>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  if (symmetry != Symmetry::skew_symmetric) return value;
  if constexpr (std::same_as<T, bool>) {
    return value;
  } else if constexpr (std::integral<T>) {
    T negated{};
    if (!__builtin_sub_overflow(T{0}, value, &negated)) return negated;
    throw Overflow("the mirror image of ", value, " does not fit ", dtype_of<T>);
  } else if constexpr (Half<T>) {
    return T(-cast<double>(value));
  } else {
    return -value;
  }
}

Array reflect(const Array& values, Symmetry symmetry) {
  const Buffer images(values.dtype(), values.size());
  visit_dtype(values.dtype(), [&]<class T>() {
    const auto image = [&](T value) { return reflected(value, symmetry); };
    std::ranges::transform(values.as<T>(), images.data<T>(), image);
  });
  return images.array();
}

/// A cell on a skew-symmetric matrix's diagonal is its own negation.
void check_zero_diagonal(const Tensor& matrix, const Path& path) {
  const Tensor nonzero = asformat(diagonal(matrix), "coo", {.prune = true});
  if (nonzero.nnz() == 0) return;
  throw parse_error(path, 0, "a skew-symmetric matrix has zeros on its diagonal, but cell ",
                    Shape(2, cpu::index_at(nonzero.coords()[0], 0)), ", counting from 0, is ",
                    Scalar(matrix.dtype(), nonzero.data().data()),
                    "; to keep it, the file must list both triangles and say general");
}

}  // namespace

Natural stored_cells(const Shape& shape, Symmetry symmetry) {
  if (symmetry == Symmetry::general || shape[0] == 0) return Natural::product(shape);
  const std::uint64_t size = shape[0];
  Natural cells = Natural(size) * (symmetry == Symmetry::skew_symmetric ? size - 1 : size + 1);
  cells.divide(2);
  return cells;
}

Tensor from_lower_triangle(const Array& cells, std::int64_t size, Symmetry symmetry) {
  const std::int64_t below = symmetry == Symmetry::skew_symmetric ? 1 : 0;
  std::vector<std::int64_t> starts{0};
  const Buffer rows(Dtype::int64, cells.size());
  for (std::int64_t column = 0; column < size; ++column) {
    const std::int64_t length = size - column - below;
    cpu::count_from(column + below, rows.data<std::int64_t>() + starts.back(), length);
    starts.push_back(starts.back() + length);
  }
  const Tensor triangle = assemble({size, size}, "csc", {{}, {starts, rows.array()}}, cells);
  return asformat(triangle, "coo", {.prune = true});
}

Tensor mirror(const Tensor& triangle, Symmetry symmetry, const Path& path) {
  const Tensor coo = with_fill(asformat(triangle, "coo"), 0);
  if (symmetry == Symmetry::skew_symmetric) check_zero_diagonal(coo, path);
  try {
    Builder whole(coo.shape(), coo.dtype(), {.capacity = 2 * coo.nnz()});
    whole.extend({coo.coords()[0], coo.coords()[1]}, coo.data());
    for (const Tensor& side : {tril(coo, -1), triu(coo, 1)}) {
      whole.extend({side.coords()[1], side.coords()[0]}, reflect(side.data(), symmetry));
    }
    return with_fill(whole.finish({.duplicates = Duplicates::error}), triangle.fill_value());
  } catch (const Overflow& error) {
    throw parse_error(path, 0, error.reason(), "; pass a wider, signed dtype");
  } catch (const InvalidArgument&) {
    throw parse_error(path, 0,
                      "the header says that one triangle is stored, but a cell and its "
                      "mirror image both are; if the whole matrix is there, it should say general");
  }
}

}  // namespace fibril::io
