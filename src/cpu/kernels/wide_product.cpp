#include "cpu/kernels/wide_product.h"

#include <numeric>

#include "core/numbers.h"
#include "cpu/kernels/column_set.h"
#include "cpu/kernels/product_size.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/simd/vectorized.h"
#include "plan/kernels.h"

namespace fibril::cpu {
namespace {

template <class Index>
class RowMultiplier {
 public:
  explicit RowMultiplier(const SparseProduct& product)
      : product_(product),
        left_starts_(product.left_starts.as<std::int64_t>()),
        rows_(std::ssize(left_starts_) - 1),
        fibers_(product.fibers),
        columns_(static_cast<const Index*>(product.right_columns.data())) {}

  ProductRows run() {
    require_room(
        running_total([](std::int64_t most, Range fiber) { return std::max(most, fiber.size()); }),
        "the product, at the least,");
    work_ = running_total([](std::int64_t work, Range fiber) { return work + fiber.size() + 1; });

    require_room_for_product(rows_, static_cast<double>(work_.as<std::int64_t>().back()),
                             entry_bytes(),
                             [&, set = ColumnSet(product_.column_count)](std::int64_t row) {
                               return count_row(row, set);
                             });

    const Buffer lengths = Buffer::zeroed(Dtype::int64, rows_);  // Empty rows may be passed over.
    for_each_row([&](std::int64_t row, const ColumnSet& set) {
      lengths.data<std::int64_t>()[row] = count_row(row, set);
    });
    const Array starts =
        starts_of(rows_, [&](std::int64_t row) { return lengths.data<std::int64_t>()[row]; });
    require_room(starts, "the product");

    const auto bounds = starts.as<std::int64_t>();
    const Buffer columns(product_.right_columns.dtype(), bounds.back());
    const Buffer values(product_.left_values.dtype(), bounds.back());
    visit_wide(values.dtype(), [&]<class Wide>() {
      for_each_row([&](std::int64_t row, ColumnSet& set) {
        const std::span own(columns.data<Index>() + bounds[row], bounds[row + 1] - bounds[row]);
        if (!own.empty()) fill_row(row, set, own, values.data<Wide>() + bounds[row]);
      });
    });
    return {starts, columns.array(), values.array()};
  }

 private:
  // The right operand's fibers lie anywhere, so each is prefetched this many left entries ahead.
  static constexpr std::int64_t fibers_ahead = 12;

  template <class Add>
  Array running_total(Add add) const {
    return starts_of(rows_, [&](std::int64_t row) {
      return std::accumulate(fibers_.begin() + left_starts_[row],
                             fibers_.begin() + left_starts_[row + 1], std::int64_t{0}, add);
    });
  }

  int entry_bytes() const {
    return (2 * int{sizeof(Index)}) + itemsize(product_.left_values.dtype());
  }

  void require_room(const Array& starts, std::string_view purpose) const {
    require_memory(Natural(starts.as<std::int64_t>().back()) * entry_bytes(), purpose);
  }

  /// Tasks are cut by their work, and there are several to a thread, since rows differ widely.
  template <class Work>
  void for_each_row(Work work) const {
    const auto before = work_.as<std::int64_t>();
    const int threads = threads_for(before.back());
    const Parts shares(before.back(), threads == 1 ? 1 : 8 * threads);
    const auto row_at = [&](std::int64_t done) {
      return std::ranges::lower_bound(before, done) - before.begin();
    };
    parallel_for(shares.size(), threads, [&](std::int64_t task) {
      const Range share = shares[static_cast<int>(task)];
      ColumnSet set(product_.column_count);
      vectorized([&, rows = Range{row_at(share.begin), row_at(share.end)}] {
        for (std::int64_t row = rows.begin; row < rows.end; ++row) {
          if (row % 16 == 0) Interruption::poll();
          work(row, set);
        }
      });
    });
  }

  /// Calls `visit(left entry, right entry)` on each pair in a row. `ahead` is an optional array to
  /// prefetch from, with an element for each right entry.
  template <class Visit, class Element = Index>
  void for_each_pair(std::int64_t row, Visit visit, const Element* ahead = nullptr) const {
    for (std::int64_t left = left_starts_[row], end = left_starts_[row + 1]; left < end; ++left) {
      if (ahead != nullptr && left + fibers_ahead < std::ssize(fibers_)) {
        __builtin_prefetch(ahead + fibers_[left + fibers_ahead].begin);
        __builtin_prefetch(ahead + fibers_[left + fibers_ahead].end);
      }
      const Range fiber = fibers_[left];
      for (std::int64_t right = fiber.begin; right < fiber.end; ++right) visit(left, right);
    }
  }

  std::int64_t count_row(std::int64_t row, const ColumnSet& set) const {
    std::int64_t count = 0;
    for_each_pair(row, [&](auto, auto right) { count += set.mark(columns_[right]); }, columns_);
    for_each_pair(row, [&](auto, auto right) { set.wipe(columns_[right]); });
    return count;
  }

  template <class Wide>
  void fill_row(std::int64_t row, ColumnSet& set, std::span<Index> columns, Wide* sums) const {
    const auto* a = static_cast<const Wide*>(product_.left_values.data());
    const auto* b = static_cast<const Wide*>(product_.right_values.data());
    for_each_pair(row, [&](auto, auto right) { set.insert(columns_[right]); }, columns_);
    set.list(columns.data(), std::ssize(columns));
    std::fill_n(sums, columns.size(), Wide{});
    const auto add = [&](std::int64_t left, std::int64_t right) {
      sums[set.rank(columns_[right])] += times(a[left], b[right]);
    };
    for_each_pair(row, add, b);
    for (const Index column : columns) set.wipe(column);
  }

  const SparseProduct& product_;
  std::span<const std::int64_t> left_starts_;
  std::int64_t rows_;
  std::span<const Range> fibers_;
  const Index* columns_;
  Array work_;  // The total work before each row.
};

}  // namespace

ProductRows multiply_sparse(const SparseProduct& product) {
  trace("multiply_by_search");
  return visit_column(itemsize(product.right_columns.dtype()),
                      [&]<class Index>() { return RowMultiplier<Index>(product).run(); });
}

}  // namespace fibril::cpu
