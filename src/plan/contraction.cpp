#include "plan/contraction.h"

#include "core/shape.h"

namespace fibril {
namespace {

// Rough prices, in units of one multiplication by a dense cell: multiplying by a sparse entry,
// storing an entry of a partial product, and reading an entry of the term that drives a step.
constexpr double pair_price = 30;
constexpr double storing_price = 10;
constexpr double reading_price = 8;
// The price of testing whether two sparse entries meet.
constexpr double probing_price = 2;
// A partial product that outgrows all the operands costs memory too, which is dearer than time.
constexpr double outgrowing_price = 100;

using Outlines = std::vector<TermOutline>;

struct Choice {
  ContractionStep step;
  TermOutline product;
  double cost;
};

Labels united(const Labels& a, const Labels& b) { return joined(a, labels_not_in(b, a)); }

class ContractionSearch {
 public:
  ContractionSearch(const Labels& result, const Shape& extents, bool may_densify)
      : result_(result), extents_(extents), may_densify_(may_densify) {}

  std::vector<ContractionStep> run(Outlines terms) && {
    for (const TermOutline& term : terms) operand_entries_ += term.entries;
    // A label that only one term has is summed first, which can only shrink that term.
    for (int t = 0; t < std::ssize(terms); ++t) {
      const Choice alone = choice(terms, {.term = t});
      if (terms.size() > 1 && alone.step.kept.size() == terms[t].labels.size()) continue;
      steps_.push_back(alone.step);
      terms[t] = alone.product;
    }
    explore(terms, 0);
    return std::move(best_);
  }

 private:
  double cells(const Labels& labels) const {
    constexpr double plenty = 1e100;
    double count = 1;
    for (const int label : labels) {
      count = std::min(count * static_cast<double>(extents_[label]), plenty);
    }
    return count;
  }

  /// Estimates assume that entries are spread evenly.
  Choice choice(const Outlines& terms, ContractionStep step) const {
    const TermOutline& driver = terms[step.term];
    Labels used = driver.labels;
    Labels needed = result_;
    for (int t = 0; t < std::ssize(terms); ++t) {
      Labels& set = has_label(step.others, t) || t == step.term ? used : needed;
      set = united(set, terms[t].labels);
    }
    step.kept = labels_in(used, needed);
    const Labels added = labels_not_in(used, driver.labels);
    double work = reading_price + (cells(added) * static_cast<double>(step.others.size()));
    double entries = std::min(driver.entries, cells(labels_in(driver.labels, needed))) *
                     cells(labels_in(added, needed));
    if (step.is_sparse_pair) {
      const TermOutline& other = terms[step.others[0]];
      const double fiber = other.entries / cells(labels_in(other.labels, driver.labels));
      work = pair_price * (1 + fiber + (other.entries / std::max(driver.entries, 1.0)));
      entries = std::min(driver.entries * fiber, cells(step.kept));
    } else if (step.limits_pair) {
      work = sampling_cost(driver, terms[step.others[0]], terms[step.others[1]]) /
             std::max(driver.entries, 1.0);
    }
    double given = driver.entries;
    for (const int other : step.others) given += terms[other].entries;
    const bool is_by_dense = !step.is_sparse_pair && !step.limits_pair && !step.others.empty();
    const bool keeps_pattern = std::ranges::is_permutation(step.kept, driver.labels);
    const bool is_small = cells(step.kept) <= std::min(given, 4 * entries);
    step.is_dense = driver.is_dense || (may_densify_ && is_by_dense && !keeps_pattern && is_small);
    if (step.is_dense) entries = cells(step.kept);
    const bool is_partial = step.others.size() + 1 < terms.size();
    const double outgrown = is_partial ? std::max(entries - operand_entries_, 0.0) : 0;
    return {.step = step,
            .product = {step.kept, step.is_dense, entries},
            .cost = (driver.entries * work) + (entries * storing_price) +
                    (outgrown * outgrowing_price)};
  }

  /// The cost of computing the product of `a` and `b` at the entries of `limit`. For a sparse pair,
  /// the probes are capped at the estimated work of their whole product, which a few very long
  /// fibers can make far larger than any estimate.
  double sampling_cost(const TermOutline& limit, const TermOutline& a, const TermOutline& b) const {
    const auto fiber = [&](const TermOutline& term) {
      return term.entries / cells(labels_in(term.labels, limit.labels));
    };
    double probes = limit.entries * std::min(fiber(a), fiber(b));
    if (!a.is_dense && !b.is_dense) {
      probes = std::min(probes, a.entries * b.entries / cells(labels_in(a.labels, b.labels)));
    }
    return (probes * probing_price) + ((limit.entries + a.entries + b.entries) * reading_price);
  }

  /// Adds the steps that compute the product of terms `a` and `b` only at the entries of a third,
  /// sparse term. That term must have every label that the product keeps.
  void add_limited_pairs(const Outlines& terms, int a, int b, std::vector<Choice>& found) const {
    if (terms[a].is_dense && terms[b].is_dense) return;
    Labels summed = labels_not_in(labels_in(terms[a].labels, terms[b].labels), result_);
    for (int t = 0; t < std::ssize(terms) && !summed.empty(); ++t) {
      if (t != a && t != b) summed = labels_not_in(summed, terms[t].labels);
    }
    const Labels kept = labels_not_in(united(terms[a].labels, terms[b].labels), summed);
    for (int t = 0; t < std::ssize(terms) && !summed.empty() && !kept.empty(); ++t) {
      if (t != a && t != b && !terms[t].is_dense && labels_not_in(kept, terms[t].labels).empty() &&
          can_sample_pair(terms[a].labels, terms[b].labels, terms[t].labels, extents_)) {
        found.push_back(choice(terms, {.term = t, .others = {a, b}, .limits_pair = true}));
      }
    }
  }

  /// A dense term that brings no new label always joins a step, since it costs next to nothing.
  static std::vector<int> dense_within(const Outlines& terms, int driver, const Labels& labels) {
    std::vector<int> found;
    for (int t = 0; t < std::ssize(terms); ++t) {
      const auto is_known = [&](int label) { return has_label(labels, label); };
      if (t != driver && terms[t].is_dense && std::ranges::all_of(terms[t].labels, is_known)) {
        found.push_back(t);
      }
    }
    return found;
  }

  std::vector<Choice> choices(const Outlines& terms) const {
    std::vector<Choice> found;
    for (int t = 0; t < std::ssize(terms); ++t) {
      std::vector<std::vector<int>> sets;
      Labels every_label = terms[t].labels;
      for (int other = 0; other < std::ssize(terms); ++other) {
        if (other > t && terms.size() > 2) add_limited_pairs(terms, t, other, found);
        if (other != t && terms[other].is_dense) {
          sets.push_back(dense_within(terms, t, united(terms[t].labels, terms[other].labels)));
          every_label = united(every_label, terms[other].labels);
        } else if (other > t && !terms[t].is_dense) {
          found.push_back(choice(terms, {.term = t, .others = {other}, .is_sparse_pair = true}));
        }
      }
      if (!sets.empty()) sets.push_back(dense_within(terms, t, every_label));
      for (auto set = sets.begin(); set != sets.end(); ++set) {
        if (std::find(sets.begin(), set, *set) == set) found.push_back(choice(terms, {t, *set}));
      }
    }
    std::ranges::sort(found, {}, [](const Choice& choice) {
      return choice.cost / static_cast<double>(choice.step.others.size());
    });
    return found;
  }

  /// Depth first and cheapest first, so that the first order found is the greedy one.
  void explore(const Outlines& terms, double cost) {
    if (terms.size() == 1) {
      best_ = steps_;
      best_cost_ = cost;
      return;
    }
    budget_ -= std::ssize(terms) * std::ssize(terms);
    for (const Choice& next : choices(terms)) {
      if (!best_.empty() && (budget_ <= 0 || cost + next.cost >= best_cost_)) continue;
      Outlines left = terms;
      take_step(left, next.step, next.product);
      steps_.push_back(next.step);
      explore(left, cost + next.cost);
      steps_.pop_back();
    }
  }

  const Labels& result_;
  const Shape& extents_;
  bool may_densify_;
  double operand_entries_ = 0;
  std::vector<ContractionStep> steps_;
  std::vector<ContractionStep> best_;
  double best_cost_ = 0;
  std::int64_t budget_ = 2000;  // Pairs of terms to look at.
};

}  // namespace

std::vector<ContractionStep> plan_contraction(const std::vector<TermOutline>& terms,
                                              const Labels& result, const Shape& extents,
                                              bool may_densify) {
  return ContractionSearch(result, extents, may_densify).run(terms);
}

bool can_sample_pair(const Labels& left, const Labels& right, const Labels& limit,
                     const Shape& extents) {
  const Labels summed = labels_not_in(left, limit);
  return !summed.empty() && std::ranges::is_permutation(summed, labels_not_in(right, limit)) &&
         cell_count(items_at(extents, summed)).has_value();
}

bool has_label(const Labels& labels, int label) {
  return std::ranges::find(labels, label) != labels.end();
}

Labels labels_in(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](int label) { return !has_label(others, label); });
  return labels;
}

Labels labels_not_in(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](int label) { return has_label(others, label); });
  return labels;
}

}  // namespace fibril
