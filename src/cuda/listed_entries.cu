// A user's coordinates and indices, which are checked before anything is read through them.
#include <algorithm>
#include <limits>

#include "core/buffer.h"
#include "core/listing.h"
#include "core/shape.h"
#include "cuda/columns.cuh"
#include "cuda/entries.h"

namespace fibril::cuda {
namespace {

/// A user's integers, of any dtype and stride. A uint64 too large for int64 reads as the largest
/// int64.
class Integers {
 public:
  explicit Integers(ArrayView view)
      : data_(view.address()), stride_(view.stride()), dtype_(view.dtype()) {}

  FIBRIL_KERNEL Indices operator[](Indices at) const {
    visit_element(dtype_, [&]<class T>(T) {
      if constexpr (std::integral<T>) {
        for (std::int64_t& i : at) {
          i = static_cast<std::int64_t>(static_cast<const T*>(data_)[i * stride_]);
          if (std::same_as<T, std::uint64_t> && i < 0) i = std::numeric_limits<std::int64_t>::max();
        }
      }
    });
    return at;
  }

 private:
  const void* data_;
  std::int64_t stride_;
  Dtype dtype_;
};

/// Copies an array that no stage has had to rewrite, since the caller's memory is not ours to
/// share.
Array without_borrowing(const Array& array, std::span<const ArrayView> given) {
  const bool is_borrowed = std::ranges::count(given, array.address(), &ArrayView::address) > 0;
  return is_borrowed ? cast_array(array, array.dtype()) : array;
}

/// Checks that the positions run from 0 to `count` without decreasing. The first bad position is
/// reported in `*finding`, as in `checked_indices`.
void look_for_bad_position(const Array& positions, std::int64_t count, std::int64_t* finding) {
  const Column at(positions);
  const std::int64_t last = positions.size() - 1;
  look_for_first(positions.size(), finding, [=] FIBRIL_KERNEL(const Indices& places) {
    return each([&](int k) {
      const std::int64_t p = places[k];
      return (p == 0 ? at[0] != 0 : at[p] < at[p - 1]) || (p == last && at[p] != count);
    });
  });
}

}  // namespace

Array checked_indices(ArrayView indices, std::int64_t limit, std::int64_t* finding) {
  const Dtype dtype = index_dtype(limit);
  const bool in_place = indices.stride() == 1 && indices.dtype() == dtype;
  const Array column = in_place ? borrow(indices) : allocate(dtype, indices.size());
  const Integers in(indices);
  const Column out(column);
  look_for_first(indices.size(), finding, [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices given = in[at];
    if (!in_place) out.set(at, given);
    return each([&](int k) { return given[k] < 0 || given[k] >= limit; });
  });
  return column;
}

/// Remapping never uses the coordinates as addresses, so it can run before they are known to be
/// valid. The bounds check and the order check then share one round trip.
Tensor build(std::span<const ArrayView> coords, ArrayView values, const Layout& target,
             const Scalar& fill, Duplicates duplicates) {
  const Call call(values, coords);
  const Shape& shape = target.shape();
  const int rank = target.rank();
  const Findings findings(rank + Disorder::findings(target.level_count()));
  Entries entries{{}, as_contiguous(values, fill.dtype())};
  for (int axis = 0; axis < rank; ++axis) {
    entries.columns.push_back(checked_indices(coords[axis], shape[axis], findings[axis]));
  }
  // A shape without cells cannot be remapped to, and any entry is about to be refused.
  if (cell_count(shape) != 0 || entries.size() == 0) {
    entries = remapped(entries, plan_remap({shape, Format()}, target, Order::row_major));
    Disorder::look_for(entries, findings[rank]);
  }
  const std::vector<std::int64_t> found = findings.read();
  for (int axis = 0; axis < rank; ++axis) {
    if (found[axis] == 0) continue;
    const std::int64_t entry = values.size() - found[axis];
    refuse_coordinate(entry, fetch(coords[axis], entry), axis, shape);
  }
  const Disorder disorder({found.begin() + rank, found.end()});
  entries = sorted(entries, target, disorder.unsettled);
  if (disorder.may_repeat) entries = without_duplicates(entries, target, duplicates);
  entries.values = without_borrowing(entries.values, {&values, 1});
  for (Array& column : entries.columns) column = without_borrowing(column, coords);
  return make_tensor(entries, target, fill);
}

Tensor from_levels(const Layout& layout, std::span<const LevelViews> given, ArrayView values,
                   const Scalar& fill) {
  const Call call(values);
  const int depth = layout.level_count();
  const Findings findings(3 * depth);
  std::vector<LevelArrays> levels(depth);
  for (int l = 0; l < depth; ++l) {
    const auto& [positions, coordinates] = given[l];
    const LevelKind kind = layout.levels()[l].kind;
    if (kind == LevelKind::loose_compressed || kind == LevelKind::structured) {
      throw InvalidArgument("the GPU does not take in ", kind, " levels; assemble on the CPU");
    }
    if (!coordinates) continue;
    const Call reads(*coordinates, positions.value_or(*coordinates));
    levels[l].coordinates = checked_indices(*coordinates, layout.level_sizes()[l], findings[3 * l]);
    if (!positions) continue;
    levels[l].positions =
        checked_indices(*positions, coordinates->size() + 1, findings[(3 * l) + 1]);
    look_for_bad_position(levels[l].positions, coordinates->size(), findings[(3 * l) + 2]);
  }
  const std::vector<std::int64_t> found = findings.read();
  for (int l = 0; l < depth; ++l) {
    if (found[3 * l] > 0) {
      const std::int64_t bad = given[l].coordinates->size() - found[3 * l];
      throw InvalidArgument("the coordinates of level ", l, " must lie in [0, ",
                            layout.level_sizes()[l], "), but element ", bad, " is ",
                            fetch(*given[l].coordinates, bad));
    }
    if (found[(3 * l) + 1] > 0 || found[(3 * l) + 2] > 0) {
      throw InvalidArgument("the positions of level ", l, " must rise from 0 to ",
                            given[l].coordinates->size(), ", the number of coordinates");
    }
  }
  const Entries slots = stored_entries(layout, levels, as_contiguous(values, values.dtype()));
  const Entries entries =
      remapped(slots, plan_remap(layout, {layout.shape(), Format()}, Order::row_major));
  const std::vector<ArrayView> coords(entries.columns.begin(), entries.columns.end());
  return build(coords, entries.values, layout, fill, Duplicates::sum);
}

Array wrap_indices(ArrayView indices, std::int64_t extent, int axis) {
  const Call call(indices);
  const Array wrapped = allocate(Dtype::int64, indices.size());
  const Integers in(indices);
  const Column out(wrapped);
  const Findings findings(1);
  look_for_first(indices.size(), findings[0], [=] FIBRIL_KERNEL(const Indices& at) {
    const Indices given = in[at];
    out.set(at, each([&](int k) { return given[k] + (given[k] < 0 ? extent : 0); }));
    return each([&](int k) { return given[k] < -extent || given[k] >= extent; });
  });
  if (const std::int64_t from_end = findings.read()[0]) {
    throw OutOfRange("index ", fetch(indices, indices.size() - from_end),
                     " is out of range for axis ", axis, " of extent ", extent);
  }
  return wrapped;
}

std::uint64_t upper_bound_of(ArrayView integers) {
  const Call call(integers);
  if (integers.size() == 0) return 0;
  const Integers in(integers);
  const Findings findings(1);
  std::int64_t* largest = findings[0];
  for_each_batch(integers.size(), [=] FIBRIL_KERNEL(const Indices& at) {
    for (const std::int64_t given : in[at]) raise_to(largest, given);
  });
  return static_cast<std::uint64_t>(findings.read()[0]) + 1;
}

}  // namespace fibril::cuda
