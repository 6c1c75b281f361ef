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

  /// The device address of one number, for kernels to write.
  std::int64_t* operator[](std::int64_t index) const;

  std::vector<std::int64_t> read() const;

 private:
  Array numbers_;
};

/// Counts and lists the flags that are set. The flags are bytes of 0 or 1, in an array that Fibril
/// allocated.
class Marks {
 public:
  explicit Marks(const Array& flags);

  /// Queues a write of the number of set flags to the device address `count`.
  void report(std::int64_t* count) const;
  /// The number of set flags. This takes a round trip.
  std::int64_t count() const;

  /// The positions of the `count` set flags. With `ends`, the total number of flags is appended.
  Array list(std::int64_t count, bool ends = false) const;

 private:
  std::int64_t size_;
  Array words_;   // The flags as bits, 32 to a word.
  Array totals_;  // The number of set flags up to and including each word.
};

/// The positions of the flags that are set, in one round trip.
Array list_flags(const Array& flags);

/// Like `list_flags`, but returns no array if every flag is set.
Array list_unless_all(const Array& flags);

/// Inclusive scans in place, on int32 or int64: each element becomes the running sum or maximum.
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
