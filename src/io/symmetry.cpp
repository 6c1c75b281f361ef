#include "io/symmetry.h"

#include <fibril/builder.h>
#include <fibril/layout.h>

#include "backend/cpu/entries/lists.h"
#include "backend/cpu/simd/values.h"
#include "core/errors.h"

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

/// A copy of the values that are off the diagonal, reflected, and which entries those are.
std::pair<Buffer, std::vector<std::int64_t>> reflect(const std::vector<Array>& coords,
                                                     const Array& values, Symmetry symmetry) {
  std::vector<std::int64_t> entries;
  cpu::visit_index(itemsize(coords[0].dtype()), [&]<class Index>() {
    const auto* rows = static_cast<const Index*>(coords[0].data());
    const auto* columns = static_cast<const Index*>(coords[1].data());
    for (std::int64_t i = 0; i < values.size(); ++i) {
      if (rows[i] != columns[i]) entries.push_back(i);
    }
  });
  const Buffer images(values.dtype(), std::ssize(entries));
  visit_dtype(values.dtype(), [&]<class T>() {
    for_each_part(images.size(), [&, from = values.as<T>()](Range part) {
      for (std::int64_t i = part.begin; i < part.end; ++i) {
        images.data<T>()[i] = reflected(from[entries[i]], symmetry);
      }
    });
  });
  return {images, std::move(entries)};
}

/// A cell on a skew-symmetric matrix's diagonal is its own negation.
void check_zero_diagonal(const std::vector<Array>& coords, const Array& values, const Path& path) {
  cpu::visit_index(itemsize(coords[0].dtype()), [&]<class Index>() {
    const auto* rows = static_cast<const Index*>(coords[0].data());
    const auto* columns = static_cast<const Index*>(coords[1].data());
    for (std::int64_t i = 0; i < values.size(); ++i) {
      if (rows[i] != columns[i]) continue;
      const Scalar value(values.dtype(), address_of(values, i));
      if (cpu::is_zero(value)) continue;
      throw parse_error(path, 0, "a skew-symmetric matrix has zeros on its diagonal, but cell ",
                        Shape(2, static_cast<std::int64_t>(rows[i])), ", counting from 0, is ",
                        value, "; to keep it, the file must list both triangles and say general");
    }
  });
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
  const Tensor coo = asformat(triangle, "coo");
  const std::vector<Array> coords = coo.coords();
  if (symmetry == Symmetry::skew_symmetric) check_zero_diagonal(coords, coo.data(), path);
  try {
    const auto [images, entries] = reflect(coords, coo.data(), symmetry);
    Builder whole(coo.shape(), coo.dtype(), {.capacity = coo.nnz() + images.size()});
    whole.extend({coords[0], coords[1]}, coo.data());
    const std::vector<Array> mirrored = cpu::pick(coords, borrow(entries));
    whole.extend({mirrored[1], mirrored[0]}, images.array());
    return with_fill(whole.finish({.duplicates = Duplicates::error}), coo.fill_value());
  } catch (const Overflow& error) {
    throw parse_error(path, 0, error.reason(), "; pass a wider, signed dtype");
  } catch (const InvalidArgument&) {
    throw parse_error(path, 0,
                      "the header says that one triangle is stored, but a cell and its "
                      "mirror image both are; if the whole matrix is there, it should say general");
  }
}

}  // namespace fibril::io
