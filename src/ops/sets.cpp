#include <fibril/indexing.h>
#include <fibril/layout.h>
#include <fibril/reduce.h>
#include <fibril/sets.h>
#include <fibril/stored.h>

#include <algorithm>
#include <cstring>

#include "backend/backend.h"
#include "core/errors.h"
#include "core/shape.h"
#include "functions/search.h"
#include "ops/along.h"
#include "ops/cellwise.h"
#include "ops/fill.h"

namespace fibril {
namespace {

/// A copy of `values` with `last` appended.
Array followed_by(const Array& values, const Scalar& last) {
  const Buffer all(values.dtype(), values.size() + 1);
  backend::cast_elements(values, {0, values.size()}, all.dtype(), all.at(0));
  std::memcpy(all.at(values.size()), cast_scalar(last, all.dtype()).data(), all.width());
  return all.array();
}

/// The entries' values, and then the fill if some cell holds it.
Array held_values(const Tensor& tensor) {
  return stores_every_cell(tensor) ? tensor.data()
                                   : followed_by(tensor.data(), tensor.fill_value());
}

std::int64_t unstored_cells(const Tensor& tensor) {
  const std::optional<std::int64_t> cells = cell_count(tensor.shape());
  if (!cells) {
    throw Overflow(Natural::product(tensor.shape()),
                   " cells are too many for int64; pass the entries' values alone");
  }
  return *cells - tensor.nnz();
}

/// A weight for each of `held_values`. The fill's weight is the total over all unstored cells.
Array held_weights(const Tensor& tensor, const Tensor& weights) {
  if (weights.shape() != tensor.shape()) {
    throw InvalidArgument("weights have shape ", weights.shape(), ", and not ", tensor.shape());
  }
  const Tensor wide = astype(weights, is_inexact(weights.dtype()) ? wide_dtype(weights.dtype())
                                                                  : total_dtype(weights.dtype()));
  Array own = backend::values_at(wide, tensor);
  if (stores_every_cell(tensor)) return own;
  return followed_by(own, at(sum(where(pattern(tensor), 0, wide)), {}));
}

/// How many cells each of `held_values` stands for.
Array held_counts(const Tensor& tensor) {
  const std::int64_t unstored = unstored_cells(tensor);
  const Buffer counts =
      backend::filled_buffer(std::int64_t{1}, tensor.nnz() + (unstored > 0 ? 1 : 0));
  if (unstored > 0) counts.data<std::int64_t>()[tensor.nnz()] = unstored;
  return counts.array();
}

/// The row-major position of each of `held_values`, for a COO tensor. The fill's position is that
/// of the first unstored cell.
Array held_positions(const Tensor& tensor) {
  const std::int64_t unstored = unstored_cells(tensor);
  Array positions = backend::as_dtype(ravel(tensor).coords()[0], Dtype::int64);
  if (unstored == 0) return positions;
  const std::span<const std::int64_t> stored = positions.as<std::int64_t>();
  const auto has_no_gap_before = [&](const std::int64_t& position) {
    return position == &position - stored.data();
  };
  return followed_by(positions, count_leading(stored, has_no_gap_before));
}

Array own_copy(const Array& array) { return backend::cast_array(array, array.dtype()); }

}  // namespace

Unique unique(const Tensor& tensor, const UniqueOptions& options) {
  return as_operation("unique", [&] {
    detail::require_cpu(tensor.device());
    const bool counts_each_fill = !options.equal_nan && isnan(fill_of(tensor)).item<bool>();
    Tensor listed = counts_each_fill ? refill(tensor, zero_of(tensor.dtype())) : tensor;
    if (options.indices || options.inverse) listed = asformat(listed, Format());

    // Values become coordinates, so that building a tensor sorts them and combines the equal ones.
    const Array held = held_values(listed);
    const auto [columns, shape] = backend::keys_of_values(held, options.equal_nan);
    const bool needs_places = options.indices || options.inverse || options.counts;
    const Buffer places(Dtype::int64, needs_places ? held.size() : 0);
    FromCoordsOptions first{.duplicates = Duplicates::first};
    if (needs_places) first.inverse = writable(places.array());
    Unique found{
        own_copy(from_coords({columns.begin(), columns.end()}, held, shape, first).data())};

    const auto by_value = [&](const Array& items, Duplicates how) {
      return own_copy(
          from_coords({places.array()}, items, {found.values.size()}, {.duplicates = how}).data());
    };
    if (options.indices) found.indices = by_value(held_positions(listed), Duplicates::min);
    if (options.counts) found.counts = by_value(held_counts(listed), Duplicates::sum);
    if (options.inverse) {
      const std::int64_t of_fill =
          held.size() > listed.nnz() ? places.data<std::int64_t>()[listed.nnz()] : 0;
      found.inverse =
          prune(backend::with_entry_values(listed, places.array(listed.nnz()), of_fill));
    }
    return found;
  });
}

Tensor isin(const Tensor& tensor, const Tensor& wanted) {
  return as_operation("isin", [&] {
    // A value that changes when it is cast to the tensor's dtype is equal to no cell.
    const Array given = held_values(wanted);
    const Array cast = backend::as_dtype(given, tensor.dtype());
    const Array exact =
        backend::pick(cast, backend::where_true(compute(Binary::equal, cast, given)));
    const Array distinct =
        unique(dense_tensor(exact, {exact.size()}, zero_of(exact.dtype()))).values;
    return visit_ordered(tensor.dtype(), [&]<class T>() {
      const Elements<T> held = backend::as_dtype(distinct, dtype_of<T>).template as<T>();
      const auto is_wanted = [sorted = std::span<const T>(held)](T value) {
        const std::int64_t place =
            count_leading(sorted, [&](T other) { return is_less(other, value); });
        return place < std::ssize(sorted) && sorted[place] == value;
      };
      return elemwise<T>(is_wanted, {tensor});
    });
  });
}

Tensor bincount(const Tensor& vector, const BincountOptions& options) {
  return as_operation("bincount", [&] {
    if (vector.ndim() != 1 || options.minlength < 0) {
      throw InvalidArgument("give a vector and a minlength from 0, not ", vector.shape(), " and ",
                            options.minlength);
    }
    if (is_inexact(vector.dtype()))
      throw WrongType("the values must be integers, not ", vector.dtype());
    if (options.weights && is_complex(options.weights->dtype()))
      throw WrongType("the weights must be real");
    if (vector.shape()[0] == 0) return full({options.minlength}, std::int64_t{0});
    if (const Tensor least = min(vector); (least < 0).item<bool>()) {
      throw InvalidArgument("the values must not be negative, but one is ", at(least, {}));
    }
    const std::int64_t length =
        std::max(as_extent(Natural(max(vector).item<std::uint64_t>()) += 1), options.minlength);
    const Array weights = options.weights
                              ? held_weights(vector, astype(*options.weights, Dtype::float64))
                              : held_counts(vector);
    return prune(
        from_coords({backend::as_dtype(held_values(vector), Dtype::int64)}, weights, {length}));
  });
}

Array histogram(const Tensor& tensor, ArrayView edges, const std::optional<Tensor>& weights) {
  return as_operation("histogram", [&] {
    if (is_complex(tensor.dtype()) || is_complex(edges.dtype()))
      throw WrongType("the cells and the edges must be real");
    const Array bounds = backend::cast_array(edges, edges.dtype());
    const std::int64_t bins = bounds.size() - 1;
    if (bins < 1 || backend::holds_fill(compute(Binary::less_equal, part_of(bounds, 0, bins),
                                                part_of(bounds, 1, bins)),
                                        false)) {
      throw InvalidArgument("there must be two or more edges, in ascending order");
    }
    if (weights) {
      return backend::cast_array(
          backend::tally_bins(held_values(tensor), held_weights(tensor, *weights), bounds),
          weights->dtype());
    }
    const Array of_fill = backend::tally_bins(array_of(tensor.fill_value()),
                                              array_of(unstored_cells(tensor)), bounds);
    return backend::cast_array(
        compute(Binary::add, backend::tally_bins(tensor.data(), {}, bounds), of_fill),
        Dtype::int64);
  });
}

}  // namespace fibril
