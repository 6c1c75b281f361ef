#include "io/mapped_tensor.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/buffer.h"
#include "core/mapped.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/assemble/raw_levels.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/values.h"
#include "io/file_arrays.h"

namespace fibril::io {
namespace {

/// Ranges of one level's nodes, in order.
using NodeRuns = std::vector<Range>;

std::int64_t node_count(const NodeRuns& runs) {
  std::int64_t count = 0;
  for (const Range run : runs) count += run.size();
  return count;
}

/// Converts ranges of an axis, in any order, to sorted and merged ranges of its level's
/// coordinates.
NodeRuns coordinate_runs(std::vector<Range> runs, const Level& level) {
  const std::int64_t block = level.part == AxisPart::floordiv ? level.block : 1;
  std::ranges::sort(runs, {}, &Range::begin);
  NodeRuns merged;
  for (const Range run : runs) {
    const Range own{run.begin / block, ceil_div(run.end, block)};
    if (merged.empty() || merged.back().end < own.begin) merged.push_back(own);
    merged.back().end = std::max(merged.back().end, own.end);
  }
  return merged;
}

std::int64_t read_index(const MappedArray& indices, std::int64_t at) {
  return cpu::index_at(indices.read({at, at + 1}), 0);
}

/// The first of some sorted coordinates that is at least `wanted`.
std::int64_t first_at_least(const MappedArray& coordinates, std::int64_t wanted) {
  Range left{0, coordinates.unchecked().size()};
  while (left.size() > 0) {
    const std::int64_t middle = std::midpoint(left.begin, left.end);
    left = read_index(coordinates, middle) < wanted ? Range{middle + 1, left.end}
                                                    : Range{left.begin, middle};
  }
  return left.begin;
}

Array copy_runs(const MappedArray& from, const NodeRuns& runs) {
  const Buffer copy(from.unchecked().dtype(), node_count(runs));
  for (std::int64_t done = 0; const Range run : runs) {
    const Array part = from.read(run);
    if (run.size() > 0) std::memcpy(copy.at(done), part.data(), part.nbytes());
    done += run.size();
  }
  return copy.array();
}

Array list_runs(const NodeRuns& runs) {
  const Buffer list(Dtype::int64, node_count(runs));
  for (auto* to = list.data<std::int64_t>(); const Range run : runs) {
    std::iota(to, to + run.size(), run.begin);
    to += run.size();
  }
  return list.array();
}

/// The positions of these parents, as if their children lay end to end.
Array joined_positions(const MappedArray& positions, const NodeRuns& parents) {
  const Buffer joined = Buffer::zeroed(Dtype::int64, node_count(parents) + 1);
  // The arithmetic is unsigned, so that invalid positions wrap around safely. They are refused when
  // the excerpt is checked.
  for (auto* to = joined.data<std::uint64_t>(); const Range run : parents) {
    const Array own = positions.read({run.begin, run.end + 1});
    const std::uint64_t shift = *to - static_cast<std::uint64_t>(cpu::index_at(own, 0));
    for (std::int64_t i = 1; i <= run.size(); ++i) *++to = shift + cpu::index_at(own, i);
  }
  return joined.array();
}

class ArraysInFile final : public MappedArrays {
 public:
  ArraysInFile(std::shared_ptr<const MappedFile> file, Layout layout,
               std::vector<MappedLevel> levels, MappedArray values, const Scalar& fill)
      : file_(std::move(file)),
        layout_(std::move(layout)),
        levels_(std::move(levels)),
        values_(std::move(values)),
        fill_(fill) {}

  Arrays unchecked() const {
    Arrays arrays{{}, values_.unchecked()};
    for (const MappedLevel& level : levels_) {
      arrays.levels.push_back({level.positions.unchecked(), level.coordinates.unchecked()});
    }
    return arrays;
  }

  /// Takes no lock, since a thread that waited for it might hold Python's GIL. Two threads may
  /// therefore both run the check.
  void check() const override {
    file_->require_unchanged();
    if (is_checked_) return;
    const auto read_whole = [](const MappedArray& array) {
      if (array.unchecked()) array.read({0, array.unchecked().size()});
    };
    for (const MappedLevel& level : levels_) {
      read_whole(level.positions);
      read_whole(level.coordinates);
    }
    read_whole(values_);
    check_file_arrays(path(), layout_, unchecked());
    is_checked_ = true;
  }

  std::optional<Tensor> excerpt(std::vector<Range> runs) const override {
    if (is_checked_ || !can_be_cut()) return std::nullopt;
    file_->require_unchanged();
    const std::vector<NodeRuns> nodes =
        nodes_under(coordinate_runs(std::move(runs), layout_.levels()[0]));
    if (!is_small(node_count(nodes.back()))) return std::nullopt;

    std::vector<Level> levels = layout_.levels();
    // A dense top level would take memory in proportion to the extent of its axis.
    levels[0].kind = LevelKind::compressed;
    const Layout layout(layout_.shape(), Format(std::move(levels)));
    Arrays arrays = copy_nodes(nodes);
    check_file_arrays(path(), layout, arrays);
    return cpu::make_tensor(layout, std::move(arrays), fill_);
  }

 private:
  const Path& path() const { return file_->input().path(); }

  bool can_be_cut() const {
    const auto is_plain = [](const Level& level) {
      return level.kind != LevelKind::loose_compressed && level.kind != LevelKind::structured;
    };
    return layout_.levels()[0].part != AxisPart::mod && values_.unchecked().size() > 0 &&
           std::ranges::all_of(layout_.levels(), is_plain);
  }

  /// Whether a copy of so many entries is cheaper than a pass over the file, and fits with ease.
  bool is_small(std::int64_t entries) const {
    const std::int64_t most_bytes_each = 16 * (std::int64_t{layout_.level_count()} + 1);
    return entries <= values_.unchecked().size() / 4 &&
           (entries <= always_affordable / most_bytes_each ||
            entries <= available_memory() / 2 / most_bytes_each);
  }

  /// For each level, the nodes that lie under these coordinates of the top one.
  std::vector<NodeRuns> nodes_under(NodeRuns runs) const {
    std::vector<NodeRuns> nodes;
    for (int l = 0; l < layout_.level_count(); ++l) {
      const auto& [positions, coordinates] = levels_[l];
      const auto first_child = [&](std::int64_t parent) {
        switch (layout_.levels()[l].kind) {
          case LevelKind::dense: return l == 0 ? parent : parent * layout_.level_sizes()[l];
          case LevelKind::compressed:
            return l == 0 ? first_at_least(coordinates, parent) : read_index(positions, parent);
          default: return parent;
        }
      };
      for (std::int64_t last = 0; Range & run : runs) {
        run = {first_child(run.begin), first_child(run.end)};
        const bool is_inside =
            !coordinates.unchecked() || run.end <= coordinates.unchecked().size();
        if (run.begin < std::exchange(last, run.end) || run.begin > run.end || !is_inside) {
          throw parse_error(path(), 0, "the indices of level ", l, " are out of order or range");
        }
      }
      nodes.push_back(runs);
    }
    return nodes;
  }

  Arrays copy_nodes(const std::vector<NodeRuns>& nodes) const {
    Arrays arrays{std::vector<LevelArrays>(nodes.size()), copy_runs(values_, nodes.back())};
    for (std::size_t l = 0; l < nodes.size(); ++l) {
      const auto& [positions, coordinates] = levels_[l];
      if (coordinates.unchecked()) arrays.levels[l].coordinates = copy_runs(coordinates, nodes[l]);
      if (l > 0 && positions.unchecked()) {
        arrays.levels[l].positions = joined_positions(positions, nodes[l - 1]);
      }
    }
    LevelArrays& top = arrays.levels[0];
    if (!top.coordinates) top.coordinates = list_runs(nodes[0]);
    const std::int64_t count = top.coordinates.size();
    top.positions = cpu::cast_array(std::array<std::int64_t, 2>{0, count}, Dtype::int64);
    return arrays;
  }

  std::shared_ptr<const MappedFile> file_;
  Layout layout_;
  std::vector<MappedLevel> levels_;
  MappedArray values_;
  Scalar fill_;
  mutable std::atomic<bool> is_checked_ = false;
};

}  // namespace

Tensor mapped_tensor(std::shared_ptr<const MappedFile> file, const Layout& layout,
                     std::vector<MappedLevel> levels, MappedArray values, const Scalar& fill) {
  auto mapped = std::make_shared<const ArraysInFile>(std::move(file), layout, std::move(levels),
                                                     std::move(values), fill);
  Arrays arrays = mapped->unchecked();
  cpu::check_stored_lengths(layout, arrays);
  // Only the arrays can tell how much of the padding lies outside the shape.
  if (layout.pads_outside()) mapped->check();
  const std::int64_t nnz =
      layout.pads_outside() ? cpu::make_tensor(layout, arrays, fill).nnz() : arrays.values.size();
  return TensorState::make(layout, std::move(arrays), fill, nnz, std::move(mapped));
}

}  // namespace fibril::io
