#include "cpu/layout/entries/integers.h"

#include <algorithm>
#include <vector>

#include "core/dtype.h"
#include "core/errors.h"
#include "core/listing.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

/// Calls `loop(element)`, where `element(i)` reads the range's i-th integer, with the stride known
/// at compile time if it is 1.
template <class T, class Loop>
auto over_integers(ArrayView view, Range range, Loop loop) {
  const auto* first = reinterpret_cast<const T*>(address_of(view, range.begin));
  if (view.stride() == 1) {
    return vectorized([=] { return loop([first](std::int64_t i) { return first[i]; }); });
  }
  return loop([first, stride = view.stride()](std::int64_t i) { return first[i * stride]; });
}

template <class Bits>
bool all_within(ArrayView integers, Range range, Bits last) {
  return over_integers<Bits>(integers, range, [last, count = range.size()](auto element) {
    Bits outside = 0;
    for (std::int64_t i = 0; i < count; ++i) outside |= element(i) > last;
    return outside == 0;
  });
}

/// Copies the integers, and returns whether none is past `last`.
template <class Bits, class Index>
bool copy_within(ArrayView from, Range range, Bits last, Index* to) {
  const std::int64_t count = range.size();
  const bool nothing_cut_off = over_integers<Bits>(from, range, [=](auto element) {
    Bits seen = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const Bits integer = element(i);
      seen |= integer;
      to[i] = static_cast<Index>(integer);
    }
    return seen == static_cast<Index>(seen);
  });
  // The copy is what gets checked, since another thread may be writing to the original.
  const auto last_index = std::min<std::uint64_t>(last, std::numeric_limits<Index>::max());
  return nothing_cut_off &&
         all_within({dtype_of<Index>, to, count}, {0, count}, static_cast<Index>(last_index));
}

}  // namespace

std::optional<std::int64_t> copy_checked(ArrayView from, Range range, std::uint64_t limit, void* to,
                                         int width) {
  if (range.size() == 0) return std::nullopt;
  if (limit == 0) return range.begin;
  return visit_integer(from.dtype(), [&]<class T>() -> std::optional<std::int64_t> {
    // As unsigned, a negative integer is larger than any that is in range.
    using Bits = std::make_unsigned_t<T>;
    const auto last = static_cast<Bits>(
        std::min(limit - 1, static_cast<std::uint64_t>(std::numeric_limits<T>::max())));
    const auto copy = [&]<class Index>() {
      return copy_within(from, range, last, static_cast<Index*>(to));
    };
    if (to == nullptr ? all_within(from, range, last) : visit_index(width, copy)) {
      return std::nullopt;
    }
    const auto* all = static_cast<const Bits*>(from.data());
    for (std::int64_t i = range.begin; i < range.end; ++i) {
      if (all[i * from.stride()] > last) return i;
    }
    refuse_changed_arrays();
  });
}

std::uint64_t upper_bound_of(ArrayView integers) {
  if (integers.size() == 0) return 0;
  const Parts parts(integers.size());
  std::vector<std::uint64_t> bounds(parts.size());
  parts.run([&](int part, Range range) {
    bounds[part] = visit_integer(integers.dtype(), [&]<class T>() {
      const T largest = over_integers<T>(integers, range, [count = range.size()](auto element) {
        T most = 0;
        for (std::int64_t i = 0; i < count; ++i) most = std::max(most, element(i));
        return most;
      });
      constexpr auto saturated = std::numeric_limits<std::uint64_t>::max() - 1;
      return std::min(static_cast<std::uint64_t>(largest), saturated) + 1;
    });
  });
  return std::ranges::max(bounds);
}

Array wrap_indices(ArrayView indices, std::int64_t extent, int axis) {
  require_integers(indices, "indices");
  const Buffer wrapped(Dtype::int64, indices.size());
  for_each_part(indices.size(), [&](Range part) {
    visit_integer(indices.dtype(), [&]<class T>() {
      for (std::int64_t i = part.begin; i < part.end; ++i) {
        const T index = static_cast<const T*>(indices.data())[i * indices.stride()];
        if (std::cmp_less(index, -extent) || std::cmp_greater_equal(index, extent)) {
          throw OutOfRange("index ", index, " is out of range for axis ", axis, " of extent ",
                           extent);
        }
        wrapped.data<std::int64_t>()[i] = index + (std::cmp_less(index, 0) ? extent : 0);
      }
    });
  });
  return wrapped.array();
}

}  // namespace fibril::cpu
