// Work on the stored entries. A fiber is the cells that differ only in their coordinate on an axis.
#pragma once

#include <fibril/indexing.h>

#include <cstdint>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

/// True at each stored entry, and false elsewhere. It shares the tensor's indices.
Tensor pattern(const Tensor& tensor);

/// What `keep_largest` compares: the values, or their absolute values.
enum class RankBy : std::uint8_t { value, magnitude };

struct KeepLargestOptions {
  /// Cuts each fiber into groups of this many cells, and keeps the `count` largest entries of each
  /// group.
  std::optional<std::int64_t> group{};
  RankBy by = RankBy::value;
};

/// The `count` largest entries of each fiber, in the tensor's format. Ties go to the lower
/// coordinate, and NaN is the largest of all. The other entries become the fill, which must be 0,
/// NaN or -inf. The fill becomes 0 if the tensor stores every cell.
Tensor keep_largest(const Tensor& tensor, std::int64_t count, int axis,
                    const KeepLargestOptions& options = {});

/// The result of `topk`. Both arrays are row-major and have the tensor's shape, except that the
/// ranked axis has extent `count`.
struct Ranked {
  /// The values, largest first. A fiber with too few entries is padded with the fill.
  Array values;
  Array indices;  ///< Each value's coordinate on the axis, as int64, or -1 for padding.
};

/// The `count` largest entries of each fiber, as `keep_largest` chooses them, in order.
Ranked topk(const Tensor& tensor, std::int64_t count, int axis = -1);

struct Compacted {
  Tensor tensor;
  Array kept;  ///< The old coordinate of each slice that is left, as int64.
};

/// The tensor without the slices of an axis that store no entry.
Compacted compact(const Tensor& tensor, int axis);

/// Divides each fiber by its norm of a positive order, which may be infinite. A fiber of zeros
/// stays as it is. The result keeps the tensor's format. Integers and booleans give float64.
Tensor normalize(const Tensor& tensor, int axis, double order = 2);

/// How `reduce_by` combines the slices of one key.
enum class Aggregate : std::uint8_t { sum, prod, mean, min, max, count, var, stddev };

struct ReduceByOptions {
  Aggregate how = Aggregate::sum;
  /// The result's extent on the axis. By default, the largest key plus 1.
  std::optional<std::int64_t> size{};
};

/// Slice i of the axis goes to slice keys[i] of the result. Unstored cells count as they do in a
/// reduction, but `count` counts the entries. For a key that no slice has, the mean, minimum,
/// maximum and variance are those of a single slice that holds only the fill.
Tensor reduce_by(const Tensor& tensor, ArrayView keys, int axis,
                 const ReduceByOptions& options = {});

/// How `update` combines a cell with a value.
enum class Update : std::uint8_t { add, multiply, min, max };

/// As `assign`, but each cell is combined with the value, as often as the indices name it.
Tensor update(const Tensor& tensor, const std::vector<Index>& indices, Update how,
              const Tensor& value);

}  // namespace fibril
#pragma GCC visibility pop
