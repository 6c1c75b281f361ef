// Steps that combine the work of all threads: counts, scans and sorts. All are on integers, so the
// order in which threads run changes no result.
#pragma once

#include <fibril/array.h>

#include <cstdint>
#include <vector>

namespace fibril::cuda {

/// A few numbers that kernels find out, and that come to the host in one round trip. Each starts at
/// zero.
class Findings {
 public:
  explicit Findings(std::int64_t count);

  /// For kernels to write.
  std::int64_t* operator[](std::int64_t index) const;

  std::vector<std::int64_t> read() const;

 private:
  Array numbers_;
};

/// Which of some flags are set. They are bytes of 0 or 1, in an array of our own making.
class Marks {
 public:
  explicit Marks(const Array& flags);

  /// Queues the writing of their number.
  void report(std::int64_t* count) const;
  /// The same as a round trip.
  std::int64_t count() const;

  /// Their positions, given their number. With `ends`, the number of flags follows them.
  Array list(std::int64_t count, bool ends = false) const;

 private:
  std::int64_t size_;
  Array words_;   // Of 32 flags each.
  Array totals_;  // Up to and with each word.
};

/// The positions of the flags that are set, in one round trip.
Array list_flags(const Array& flags);

/// The same, but no array if that is all of them.
Array list_unless_all(const Array& flags);

/// In place, on int32 or int64: each element becomes the sum, or the maximum, up to and with it.
void running_sum(const Array& numbers);
void running_max(const Array& numbers);

struct Pairs {
  Array keys;
  Array payload;
};

/// A copy, sorted stably on bits [lowest_bit, end_bit) of the keys. The elements of both arrays
/// have 4 or 8 bytes.
Pairs sort_pairs(const Pairs& pairs, int lowest_bit, int end_bit);

}  // namespace fibril::cuda
