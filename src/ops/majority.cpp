#include "ops/majority.h"

#include <fibril/reduce.h>
#include <fibril/stored.h>

#include <algorithm>

#include "backend/arrays.h"
#include "core/shape.h"
#include "ops/fill.h"

namespace fibril {

Natural repeats_in(const Shape& shape, const Shape& own) {
  return Natural::product(items_at(shape, broadcast_axes(shape, own)));
}

Array entries_under(const Shape& own, const Tensor& tensor) {
  const Axes repeating = broadcast_axes(tensor.shape(), own);
  const Tensor flags = pattern(tensor);
  return to_dense(repeating.empty() ? flags : count_nonzero(flags, {repeating}));
}

void Votes::add(const Scalar& value, const Natural& cells) {
  // Joins bring thousands of parts, but only a few different fills.
  const auto known = std::ranges::find_if(blocs_, [&](const Bloc& bloc) {
    return bloc.values.size() == 1 && backend::same_value(bloc.candidate, value);
  });
  if (known == blocs_.end()) {
    blocs_.push_back({backend::filled_buffer(value, 1).array(), cells, {}, value});
  } else {
    known->repeats += cells;
  }
  total_ += cells;
}

void Votes::add(const Array& values, const Natural& repeats, const Array& stored) {
  if (values.size() == 0) return;
  const Array own = backend::on_cpu(values);
  const Array absent = backend::on_cpu(stored);
  const std::int64_t abstentions = backend::total_of(absent);
  // Once `repeats` exceeds the total of the abstentions, raising it does not change the candidate.
  const std::int64_t enough = *std::min(repeats, Natural(abstentions + 1)).to_int64();
  blocs_.push_back({own, repeats, absent, backend::majority_candidate(own, enough, absent)});
  total_ += (repeats * own.size()) - abstentions;
}

Natural Votes::votes_for(const Scalar& value) const {
  Natural votes;
  for (const auto& [values, repeats, stored, candidate] : blocs_) {
    votes += (repeats * backend::count_equal(values, value)) -
             backend::total_where_equal(values, value, stored);
  }
  return votes;
}

std::optional<Scalar> Votes::majority() const {
  for (const Bloc& bloc : blocs_) {
    if (votes_for(bloc.candidate) * 2 <= total_) continue;
    // 0.0 and -0.0 count as one value, and either may be the candidate, so return 0.0 for both.
    return backend::is_zero(bloc.candidate) ? zero_of(bloc.candidate.dtype()) : bloc.candidate;
  }
  return std::nullopt;
}

}  // namespace fibril
