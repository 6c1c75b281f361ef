// Seeded random shapes, formats, tensors and kernel settings.
#pragma once

#include <fibril/fibril.h>
#include <gtest/gtest.h>

#include <random>
#include <string>

#include "core/tuning.h"
#include "reference.h"

namespace fibril::test {

/// Puts the tuning and the thread count back when it goes.
class TuningScope {
 public:
  TuningScope() = default;
  TuningScope(const TuningScope&) = delete;
  TuningScope& operator=(const TuningScope&) = delete;
  ~TuningScope() {
    tuning = saved_;
    set_num_threads(threads_);
  }

 private:
  Tuning saved_ = tuning;
  int threads_ = get_num_threads();
};

class Case {
 public:
  /// Also picks a thread count, and thresholds so low that small tensors take every path.
  explicit Case(int seed);

  std::int64_t between(std::int64_t low, std::int64_t high);
  bool one_in(int count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// Two shapes with equally many cells: few enough for dense levels, or any number.
  std::pair<Shape, Shape> small_shapes();
  std::pair<Shape, Shape> huge_shapes();
  Axes permutation(std::size_t rank);
  Dtype dtype();

  /// Any kinds of level in any order, with blocks. Without `padded`, none grows with the shape.
  Format format(std::size_t rank, bool padded = true);

  /// Small whole values, zeros among them, in cells that favour the ends of each axis.
  Reference reference(const Shape& shape, std::int64_t most_entries = 150);
  Cell cell(const Shape& shape);

 private:
  Shape grouped(Indices factors);

  TuningScope scope_;
  std::mt19937_64 random_;
};

/// Runs `check(Case&)` on that many seeds, and stops at the first that fails.
template <class Check>
void for_each_case(int count, Check check) {
  for (int seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Case random(seed);
    check(random);
  }
}

/// Whether the call throws that error, with these words in its message.
template <class Error, class Call>
testing::AssertionResult throws(std::string_view words, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace fibril::test
