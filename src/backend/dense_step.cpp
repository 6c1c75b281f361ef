#include "backend/backend.h"
#include "backend/steps.h"
#include "core/shape.h"
#include "core/text.h"
#include "cpu/kernels/fused_product.h"
#include "cpu/kernels/view.h"
#include "cpu/layout/assemble/pipeline.h"
#include "cpu/layout/entries/axis_entries.h"
#include "cpu/layout/entries/lists.h"
#include "cpu/layout/entries/outline.h"
#include "cpu/simd/values.h"
#include "cuda/backend.h"
#include "plan/kernels.h"

namespace fibril {
namespace {

/// A dense term's cells, row-major in this order of its labels.
Array cells_in_order(const Term& factor, const Labels& order) {
  const Tensor& cells = factor.tensor;
  const Layout wanted(cells.shape(), listed_format(factor.axes_of(order), cells.ndim()));
  if (wanted.format() == cells.format()) return cells.storage().values();
  return backend::change_layout(cells, wanted, Order::row_major, false).storage().values();
}

/// Sorts the labels of a step into the roles that the kernel knows.
class DenseStep {
 public:
  DenseStep(const Term& term, const std::vector<Term>& factors, const Contraction& contraction)
      : term_(term), factors_(factors), contraction_(contraction) {
    Labels in_factors;
    for (const Term& factor : factors) {
      in_factors = joined(in_factors, labels_not_in(factor.labels, in_factors));
    }
    rows_ = term.in_level_order(contraction.kept);
    columns_ = joined(rows_, labels_not_in(labels_in(term.labels, in_factors), rows_));
    const Labels added = labels_not_in(in_factors, term.labels);
    within_rows_ = labels_in(added, contraction.kept);
    free_ = joined(labels_not_in(added, within_rows_), within_rows_);
    std::erase_if(free_, [&](int label) { return contraction.extents[label] == 1; });
  }

  Term dense_result() const {
    const std::vector<LevelArrays> dense_levels(rows_.size());
    if (auto cells = multiply_fibers()) return result(dense_levels, "dense", *std::move(cells));
    const DenseProduct product = product_into(Natural::product(extents(rows_)), rows_);
    const Summation summation = stream_summation(layout_of(term_.tensor), term_.tensor.nnz(),
                                                 term_.axes_of(rows_), product.row_width);
    return result(dense_levels, "dense",
                  is_on_gpu(term_.tensor)
                      ? cuda::multiply_dense(term_.tensor, axes(), product, summation)
                      : multiply_stream(product, summation));
  }

  Term fibers_result() const {
    const Tensor& tensor = term_.tensor;
    const Labels labels = joined(rows_, within_rows_);
    if (tensor.nnz() == 0) {
      const Tensor zeros =
          cpu::empty_tensor({extents(labels), Format()}, Scalar(0).to(contraction_.dtype));
      return {backend::beside(tensor, zeros), labels};
    }
    if (rows_.empty()) return dense_result();
    const ListedRows rows = is_on_gpu(tensor)
                                ? cuda::multiply_listed_rows(tensor, axes(), product_into(1, {}))
                                : multiply_listed_rows();
    std::vector<LevelArrays> levels;
    for (const Array& coordinates : rows.coordinates) levels.push_back({{}, coordinates});
    const std::array<std::int64_t, 2> ends{0, rows.coordinates[0].size()};
    levels[0].positions = backend::beside(tensor, cpu::cast_array(ends, index_dtype(ends[1])));
    const Format format = listed_format(all_axes(static_cast<int>(labels.size())), 0,
                                        static_cast<int>(within_rows_.size()));
    return result(std::move(levels), format, rows.cells);
  }

 private:
  Shape extents(const Labels& labels) const { return items_at(contraction_.extents, labels); }
  cuda::ProductAxes axes() const {
    return {term_.axes_of(columns_), static_cast<int>(rows_.size())};
  }

  Array multiply_stream(const DenseProduct& product, Summation summation) const {
    cpu::AxisEntries entries(term_.tensor, term_.axes_of(columns_));
    if (summation.cuts == Summation::Cuts::parts) {
      return cpu::multiply_chunks(entries, product, summation.parts);
    }
    entries.sort_on(static_cast<int>(rows_.size()));
    return cpu::multiply_rows(entries, product);
  }

  /// Computes only the rows that have entries. Each entry gets its row's number as an extra column.
  ListedRows multiply_listed_rows() const {
    cpu::AxisEntries entries(term_.tensor, term_.axes_of(columns_));
    entries.sort_on(static_cast<int>(rows_.size()));
    const cpu::Outline rows = cpu::list_fibers(entries, static_cast<int>(rows_.size()));
    DenseProduct product = product_into(rows.count(), {});
    product.strides.by_column.push_back(product.row_width);
    const std::vector<Array> numbers = fibers::outer_of_entries({rows.starts}, Shape{rows.count()});
    const cpu::ArrayEntries numbered(joined(cpu::collect_columns(entries), numbers),
                                     cpu::collect_values(entries));
    return {rows.outer, cpu::multiply_rows(numbered, product)};
  }

  /// Uses the fiber kernels, or returns nullopt. They take a single factor, and sum either over the
  /// term's last level or over all of its other levels. The remaining labels must be kept.
  std::optional<Array> multiply_fibers() const {
    const Layout& layout = layout_of(term_.tensor);
    if (factors_.size() != 1 || kernel_for_rows(layout, term_.tensor.nnz()) != Kernel::fibers) {
      return std::nullopt;
    }
    const Labels summed = labels_not_in(term_.in_level_order(term_.labels), rows_);
    const Labels inner{term_.labels[inner_axis_of(layout)]};
    if (summed.empty() || rows_.empty() || (summed != inner && rows_ != inner)) return std::nullopt;
    const Term& factor = factors_[0];
    const Labels order = joined(summed, within_rows_);
    if (!std::ranges::is_permutation(order, factor.labels)) return std::nullopt;
    return backend::multiply_rows(
        term_.tensor,
        {cells_in_order(factor, order), merged_extent(extents(within_rows_)), summed == inner,
         contraction_.precision},
        contraction_.final_dtype);
  }

  /// The strides of a row-major array whose axes have these labels.
  ProductStrides strides_in(const Labels& labels) const {
    const Shape strides = joined(strides_of(extents(labels)), {0});
    return {items_at(strides, places_of(columns_, labels)),
            items_at(strides, places_of(free_, labels))};
  }

  /// Prepares a factor for the kernel, whose inner loop must run along the factor's contiguous
  /// rows.
  Factor factor_of(const Term& factor, Dtype dtype) const {
    Labels order = factor.in_level_order(factor.labels);
    Array values = factor.tensor.storage().values();
    if (!free_.empty() && strides_in(order).by_free.back() > 1) {
      order = joined(labels_not_in(order, {free_.back()}), {free_.back()});
      values = cells_in_order(factor, order);
    }
    return {is_worth_aligning(values) ? cpu::cast_array(values, dtype)
                                      : backend::as_dtype(values, dtype),
            strides_in(order)};
  }

  /// A row that starts inside a cache line costs one more miss each time that it is read.
  bool is_worth_aligning(const Array& cells) const {
    constexpr std::int64_t line = 64;
    const std::int64_t length = free_.empty() ? 1 : contraction_.extents[free_.back()];
    return !is_on_gpu(cells) && cells.nbytes() > tuning.cached_bytes / 4 &&
           length * itemsize(cells.dtype()) % line == 0 &&
           reinterpret_cast<std::uintptr_t>(cells.data()) % line != 0 &&
           term_.tensor.nnz() > 4 * (cells.size() / length);
  }

  DenseProduct product_into(Natural rows, const Labels& row_labels) const {
    Natural bytes = rows * itemsize(contraction_.dtype);
    for (const std::int64_t extent : extents(within_rows_)) bytes *= extent;
    if (!is_on_gpu(term_.tensor)) require_memory(bytes, "the product");
    const bool are_floats =
        contraction_.dtype == Dtype::float64 &&
        std::ranges::all_of(factors_, [](const Term& factor) {
          return promote(factor.tensor.dtype(), Dtype::float32) == Dtype::float32;
        });
    DenseProduct product{.factors = {},
                         .free_extents = extents(free_),
                         .dtype = contraction_.dtype,
                         .strides = strides_in(joined(row_labels, within_rows_)),
                         .rows = as_extent(rows),
                         .row_width = merged_extent(extents(within_rows_))};
    for (const Term& factor : factors_) {
      product.factors.push_back(factor_of(factor, are_floats ? Dtype::float32 : product.dtype));
    }
    return product;
  }

  Term result(std::vector<LevelArrays> row_levels, const Format& format, Array values) const {
    const Labels labels = joined(rows_, within_rows_);
    row_levels.resize(labels.size());
    const Scalar zero = Scalar(0).to(values.dtype());
    return {cpu::make_tensor({extents(labels), format}, {std::move(row_levels), std::move(values)},
                             zero),
            labels};
  }

  const Term& term_;
  const std::vector<Term>& factors_;
  const Contraction& contraction_;
  Labels rows_;         // The term's labels that are kept.
  Labels columns_;      // `rows_`, then the term's other labels that some factor has.
  Labels within_rows_;  // The kept labels that only the factors have.
  // The labels that only the factors have, with the summed labels first. Labels of extent 1 are
  // left out.
  Labels free_;
};

}  // namespace

Axes Term::axes_of(const Labels& some) const { return places_of(some, labels); }

Labels Term::in_level_order(const Labels& some) const {
  return items_at(labels, layout_of(tensor).in_level_order(axes_of(labels_in(labels, some))));
}

Term multiply_by_dense(const Term& term, const std::vector<Term>& factors,
                       const Contraction& contraction, bool dense_result) {
  const DenseStep step(term, factors, contraction);
  return dense_result ? step.dense_result() : step.fibers_result();
}

}  // namespace fibril
