// Products with a fill that is not zero. A term with such a fill is multiplied directly by a dense
// term if their product is small enough to hold. Any such terms that remain are rewritten as
// products of terms whose fills are zero. Neither method subtracts, so neither loses accuracy to
// cancellation.
#include <fibril/create.h>
#include <fibril/elementwise.h>
#include <fibril/indexing.h>
#include <fibril/reduce.h>
#include <fibril/stored.h>

#include "backend/backend.h"
#include "core/numbers.h"
#include "core/shape.h"
#include "ops/contract.h"
#include "ops/fill.h"

namespace fibril {
namespace {

bool is_filled(const Term& term) { return !backend::is_zero(term.tensor.fill_value()); }
bool is_full(const Term& term) { return stores_every_cell(term.tensor); }

/// Which coordinates of an axis have entries, as a vector of booleans.
Tensor coordinates_in_use(const Term& term, int label) {
  return any(pattern(term.tensor), {other_axes(term.axes_of({label}), term.tensor.ndim())});
}

class FilledProduct {
 public:
  FilledProduct(std::vector<Term> terms, const Contraction& whole)
      : terms_(std::move(terms)), extents_(whole.extents), whole_(whole) {}

  Array run() && {
    for (int t = 0; t < std::ssize(terms_); ++t) simplify(t);
    while (const std::optional<ContractionStep> step = cheapest_step()) {
      take_step(terms_, *step, multiply(terms_[step->term], terms_[step->others[0]], step->kept));
    }
    for (auto filled = terms_.end();
         (filled = std::ranges::find_if(terms_, is_filled)) != terms_.end();) {
      const Term term = std::move(*filled);
      terms_.erase(filled);
      add_as_boxes(term);
    }
    const Contraction rest{extents_,     whole_.kept,      whole_.dtype,
                           whole_.dtype, Precision::exact, whole_.mask};
    return whole_.mask != nullptr ? contract_at_mask(std::move(terms_), rest)
                                  : row_major_cells(contract(terms_, rest, Storing::every_cell));
  }

 private:
  Natural cells_of(const Labels& labels) const {
    return Natural::product(items_at(extents_, labels));
  }

  /// The `labels` that appear in the result, or in some term that is not `excluded`.
  Labels still_needed(const Labels& labels, const std::vector<int>& excluded) const {
    Labels needed = whole_.kept;
    for (int t = 0; t < std::ssize(terms_); ++t) {
      if (!has_label(excluded, t)) needed = joined(needed, terms_[t].labels);
    }
    return labels_in(labels, needed);
  }

  /// Sums over the labels that no other term has, and makes a term dense if it nearly is.
  void simplify(int t) {
    auto& [tensor, labels] = terms_[t];
    if (!is_filled(terms_[t]) && !is_full(terms_[t])) return;
    tensor = astype(tensor, whole_.dtype);
    const Labels kept = still_needed(labels, {t});
    const bool was_full = is_full(terms_[t]);
    if (kept != labels) tensor = sum(tensor, {places_of(labels_not_in(labels, kept), labels)});
    labels = kept;
    if (was_full || cells_of(labels) <= Natural((2 * tensor.nnz()) + 1)) {
      tensor = dense_tensor(row_major_cells(tensor), tensor.shape(), zero_of(whole_.dtype));
    }
  }

  /// The step that multiplies a term with a nonzero fill by a dense term and has the smallest
  /// product. Returns nullopt if even that product is much larger than the operands and the result.
  std::optional<ContractionStep> cheapest_step() const {
    Natural least = whole_.mask != nullptr ? whole_.mask->nnz() : cells_of(whole_.kept);
    for (const Term& term : terms_) least += term.tensor.nnz();
    least *= 4;
    std::optional<ContractionStep> best;
    for (int t = 0; t < std::ssize(terms_); ++t) {
      for (int other = 0; other < std::ssize(terms_) && is_filled(terms_[t]); ++other) {
        if (!is_full(terms_[other])) continue;
        const Labels& own = terms_[t].labels;
        const Labels kept =
            still_needed(joined(own, labels_not_in(terms_[other].labels, own)), {t, other});
        if (std::ssize(kept) > max_rank || cells_of(kept) >= least) continue;
        least = cells_of(kept);
        best = ContractionStep{.term = t, .others = {other}, .kept = kept};
      }
    }
    return best;
  }

  Term multiply(const Term& filled, const Term& dense, const Labels& kept) const {
    const Labels batches = labels_in(labels_in(filled.labels, dense.labels), kept);
    const Labels rows = labels_not_in(filled.labels, dense.labels);
    const Labels columns = labels_not_in(dense.labels, filled.labels);
    const Labels summed = labels_not_in(filled.labels, kept);
    const Labels labels = joined(joined(batches, rows), columns);
    require_memory(cells_of(labels) * itemsize(whole_.dtype), "the product");
    const auto count = [&](const Labels& some) { return as_extent(cells_of(some)); };
    const auto arranged = [](const Term& term, const Labels& order) {
      return transpose(term.tensor, term.axes_of(order));
    };
    const Tensor matrix = reshape(arranged(filled, joined(joined(batches, rows), summed)),
                                  {count(joined(batches, rows)), count(summed)}, {.format = "csr"});
    const Array cells = row_major_cells(arranged(dense, joined(joined(batches, summed), columns)));
    const Array product = backend::multiply_filled_rows(matrix, count(rows), cells, count(columns));
    return {dense_tensor(product, items_at(extents_, labels), zero_of(whole_.dtype)), labels};
  }

  /// The coordinates of a label that the product can tell apart, and the number of coordinates that
  /// each of them stands for.
  std::pair<Array, Array> points_of(int label, const Term& filled) const {
    const std::int64_t extent = extents_[label];
    std::vector<Term> holders;
    std::ranges::copy_if(terms_, std::back_inserter(holders),
                         [&](const Term& term) { return has_label(term.labels, label); });
    const bool is_kept = has_label(whole_.kept, label);
    const auto limit = std::ranges::find_if(
        holders, [](const Term& term) { return !is_filled(term) && !is_full(term); });
    std::optional<Tensor> used;
    if (limit != holders.end()) {
      used = coordinates_in_use(*limit, label);
    } else if (is_kept && whole_.mask != nullptr) {
      used = coordinates_in_use({*whole_.mask, whole_.kept}, label);
    } else if (!is_kept && std::ranges::all_of(holders, is_filled)) {
      used = coordinates_in_use(filled, label);
      for (const Term& term : holders) used = maximum(*used, coordinates_in_use(term, label));
    }
    const Scalar one = Scalar(1).to(whole_.dtype);
    if (!used || used->nnz() == extent) {
      return {backend::iota(extent), backend::filled_buffer(one, extent).array()};
    }
    // The coordinates that nothing uses are all alike, so the first of them stands for them all.
    const Array known = backend::as_dtype(used->coords()[0], Dtype::int64);
    std::vector<std::int64_t> points(known.as<std::int64_t>().begin(),
                                     known.as<std::int64_t>().end());
    std::int64_t spare = 0;
    while (spare < known.size() && points[spare] == spare) ++spare;
    points.push_back(spare);
    std::vector<std::int64_t> weights(points.size(), 1);
    weights.back() = extent - known.size();
    return {backend::cast_array(points, Dtype::int64), backend::cast_array(weights, whole_.dtype)};
  }

  /// Replaces a term by terms whose fills are zero. One term holds boxes of equal cells, each named
  /// by a tree node on each axis. One more term for each axis lists the coordinates under each
  /// node.
  void add_as_boxes(const Term& term) {
    // With the summed axes last, a box is never larger than necessary on the kept axes.
    const Labels order =
        joined(labels_in(term.labels, whole_.kept), labels_not_in(term.labels, whole_.kept));
    Tensor small = transpose(term.tensor, term.axes_of(order), {Format()});
    Labels node_labels;
    for (const int label : order) {
      const auto [points, weights] = points_of(label, term);
      if (points.size() < extents_[label] || !std::ranges::is_sorted(points.as<std::int64_t>())) {
        small = take(small, points, static_cast<int>(node_labels.size()));
      }
      node_labels.push_back(static_cast<int>(extents_.size()));
      extents_.push_back(2 * points.size());
      terms_.push_back({backend::members_of_nodes(points, weights, extents_[label]),
                        {node_labels.back(), label}});
      sum_into_nodes(label);
    }
    terms_.push_back({backend::boxes_of(small), node_labels});
  }

  /// Sums over a label at once, if nothing else needs it. The planner would not know that a few of
  /// the nodes have nearly all of the members, and might multiply the boxes out.
  void sum_into_nodes(int label) {
    const auto lacks_label = [&](const Term& term) { return !has_label(term.labels, label); };
    std::vector<Term> holders = terms_;
    std::erase_if(holders, lacks_label);
    if (has_label(whole_.kept, label) || std::ranges::any_of(holders, is_filled)) return;
    std::erase_if(terms_, std::not_fn(lacks_label));
    Labels kept;
    for (const Term& term : holders) kept = joined(labels_not_in(term.labels, kept), kept);
    std::erase(kept, label);
    const bool is_dense = std::all_of(holders.begin(), holders.end() - 1, is_full);
    const Storing storing = is_dense ? Storing::every_cell : Storing::reached_fibers;
    terms_.push_back({contract(holders, {extents_, kept, whole_.dtype}, storing), kept});
  }

  std::vector<Term> terms_;
  Shape extents_;  // The nodes of each tree get a label of their own.
  const Contraction& whole_;
};

}  // namespace

Array contract_with_fills(std::vector<Term> terms, const Contraction& whole) {
  return FilledProduct(std::move(terms), whole).run();
}

}  // namespace fibril
