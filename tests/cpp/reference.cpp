#include "reference.h"

#include <algorithm>
#include <set>

#include "core/dtype.h"
#include "core/text.h"

namespace fibril::test {
namespace {

/// Long division of a number whose digits have mixed radices. Returns the remainder.
std::int64_t divide(Cell& digits, const Shape& radices, std::int64_t divisor) {
  Int128 remainder = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    remainder = (remainder * radices[i]) + digits[i];
    digits[i] = static_cast<std::int64_t>(remainder / divisor);
    remainder %= divisor;
  }
  return static_cast<std::int64_t>(remainder);
}

Axes reversed_axes(const Shape& shape) {
  Axes axes;
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) axes.push_back(axis);
  return axes;
}

/// Lays out entries by walking the tree of levels from its root.
class Tree {
 public:
  Tree(const Reference& source, const Format& format)
      : stored{.shape = source.shape, .fill = source.fill},
        levels_(format.with_ndim(static_cast<int>(source.shape.size())).levels()) {
    const bool structured = !levels_.empty() && levels_.back().kind == LevelKind::structured;
    for (const auto& [cell, value] : source.entries) {
      if (!structured || value != source.fill) by_level_[path_of(cell)] = value;
    }
    for (const Level& level : levels_) {
      positions.emplace_back(level.kind == LevelKind::compressed ? 1 : 0);
      coordinates.emplace_back();
    }
    if (!levels_.empty() || !by_level_.empty()) visit({});
  }

  std::vector<Indices> positions;
  std::vector<Indices> coordinates;
  std::vector<double> values;
  Reference stored;

 private:
  Cell path_of(const Cell& cell) const {
    Cell path;
    for (const Level& level : levels_) {
      const std::int64_t at = cell[level.axis];
      path.push_back(level.part == AxisPart::mod ? at % level.block : at / level.block);
    }
    return path;
  }

  /// The distinct continuations of a path down to level `end`.
  std::set<Cell> children(const Cell& path, std::size_t end) const {
    std::set<Cell> found;
    for (auto entry = by_level_.lower_bound(path); entry != by_level_.end(); ++entry) {
      if (!std::equal(path.begin(), path.end(), entry->first.begin())) break;
      found.emplace(entry->first.begin(), entry->first.begin() + static_cast<std::ptrdiff_t>(end));
    }
    return found;
  }

  void visit(const Cell& path) {
    const std::size_t l = path.size();
    if (l == levels_.size()) return store_slot(path);
    const Level& level = levels_[l];
    const auto child = [&](std::int64_t coordinate) {
      Cell longer = path;
      longer.push_back(coordinate);
      return longer;
    };
    if (level.kind == LevelKind::dense) {
      const std::int64_t extent = stored.shape[level.axis];
      const std::int64_t blocks = extent / level.block + (extent % level.block != 0);
      const std::int64_t size = level.part == AxisPart::mod ? level.block : blocks;
      for (std::int64_t coordinate = 0; coordinate < size; ++coordinate) visit(child(coordinate));
      return;
    }
    std::size_t end = l + 1;
    while (end < levels_.size() && levels_[end].kind == LevelKind::singleton) ++end;
    std::set<Cell> nodes = children(path, end);
    for (std::int64_t free = 0; std::ssize(nodes) < level.slots; ++free) nodes.insert(child(free));

    const auto mark = [&] { positions[l].push_back(std::ssize(coordinates[l])); };
    if (level.kind == LevelKind::loose_compressed) mark();
    for (const Cell& node : nodes) {
      for (std::size_t k = l; k < end; ++k) coordinates[k].push_back(node[k]);
      visit(node);
    }
    if (level.kind != LevelKind::structured) mark();
  }

  void store_slot(const Cell& path) {
    const auto entry = by_level_.find(path);
    values.push_back(entry == by_level_.end() ? stored.fill : entry->second);
    Cell cell(stored.shape.size());
    for (std::size_t l = 0; l < path.size(); ++l) {
      cell[levels_[l].axis] += path[l] * (levels_[l].part == AxisPart::mod ? 1 : levels_[l].block);
    }
    if (std::ranges::equal(cell, stored.shape, std::less{})) stored.entries[cell] = values.back();
  }

  std::vector<Level> levels_;
  std::map<Cell, double> by_level_;
};

template <class T>
testing::AssertionResult differ(std::string_view what, const T& actual, const T& expected) {
  return testing::AssertionFailure() << what << ": " << testing::PrintToString(actual)
                                     << ", but expected " << testing::PrintToString(expected);
}

}  // namespace

Reference reshaped(const Reference& source, const Shape& shape, Order order) {
  if (order == Order::column_major) {
    const Reference turned = transposed(source, reversed_axes(source.shape));
    return transposed(reshaped(turned, {shape.rbegin(), shape.rend()}), reversed_axes(shape));
  }
  Reference result{.shape = shape, .fill = source.fill};
  for (const auto& [cell, value] : source.entries) {
    Cell flat = cell;
    Cell moved(shape.size());
    for (const int axis : reversed_axes(shape)) {
      moved[axis] = divide(flat, source.shape, shape[axis]);
    }
    result.entries[moved] = value;
  }
  return result;
}

Reference transposed(const Reference& source, const Axes& axes) {
  const auto permuted = [&](const Cell& cell) {
    Cell moved;
    for (const int axis : axes) moved.push_back(cell[axis]);
    return moved;
  };
  Reference result{.shape = permuted(source.shape), .fill = source.fill};
  for (const auto& [cell, value] : source.entries) result.entries[permuted(cell)] = value;
  return result;
}

Reference stored_as(const Reference& source, const Format& format) {
  return Tree(source, format).stored;
}

Tensor to_tensor(const Reference& source, const Format& format, Dtype dtype) {
  std::vector<Indices> coords(source.shape.size());
  std::vector<double> values;
  for (const auto& [cell, value] : source.entries) {
    for (std::size_t axis = 0; axis < cell.size(); ++axis) coords[axis].push_back(cell[axis]);
    values.push_back(value);
  }
  return from_coords({coords.begin(), coords.end()}, values, source.shape,
                     {.format = format, .dtype = dtype, .fill_value = source.fill});
}

testing::AssertionResult stores(const Tensor& tensor, const Reference& source,
                                const Format& format) {
  if (tensor.shape() != source.shape) return differ("shape", tensor.shape(), source.shape);
  if (tensor.format() != format) return differ("format", cat(tensor.format()), cat(format));
  const Tree tree(source, format);
  for (int l = 0; l < std::ssize(tree.positions); ++l) {
    const Indices positions = as_indices(tensor.storage().positions(l));
    const Indices coordinates = as_indices(tensor.storage().coordinates(l));
    if (positions != tree.positions[l]) {
      return differ(cat("positions ", l), positions, tree.positions[l]);
    }
    if (coordinates != tree.coordinates[l]) {
      return differ(cat("coordinates ", l), coordinates, tree.coordinates[l]);
    }
  }
  const Tensor doubles = astype(tensor, Dtype::float64);
  const auto slots = doubles.storage().values().as<double>();
  const std::vector values(slots.begin(), slots.end());
  if (values != tree.values) return differ("values", values, tree.values);
  if (doubles.fill_value().as<double>() != source.fill) {
    return differ("fill", doubles.fill_value().as<double>(), source.fill);
  }

  std::map<Cell, double> entries;
  doubles.for_each<double>(
      [&](auto cell, double value) { entries[Cell(cell.begin(), cell.end())] = value; });
  if (entries != tree.stored.entries) return differ("entries", entries, tree.stored.entries);
  if (tensor.nnz() != std::ssize(entries))
    return differ<std::int64_t>("nnz", tensor.nnz(), std::ssize(entries));
  return testing::AssertionSuccess();
}

Indices as_indices(const Array& array) {
  if (!array) return {};
  return visit_integer(array.dtype(), [&]<class T>() {
    return Indices(array.as<T>().begin(), array.as<T>().end());
  });
}

}  // namespace fibril::test
