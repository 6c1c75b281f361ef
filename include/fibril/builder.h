// Collecting entries one at a time.
#pragma once

#include <fibril/create.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#pragma GCC visibility push(default)
namespace fibril {

struct BuilderOptions {
  /// The builder allocates once, for this many entries. By default it grows as needed.
  std::optional<std::int64_t> capacity{};
};

struct FinishOptions {
  Format format{};
  Duplicates duplicates = Duplicates::sum;
};

/// A cell, as one coordinate for each axis, and its value.
struct Entry {
  std::vector<std::int64_t> coord;
  Scalar value;
};

/// A list of entries in any order. A call that throws changes nothing. As with a standard
/// container, a call that changes the builder must not run at the same time as any other call on
/// it.
class Builder {
 public:
  explicit Builder(const Shape& shape, Dtype dtype = Dtype::float64,
                   const BuilderOptions& options = {});
  Builder(Builder&&) noexcept;
  Builder& operator=(Builder&&) noexcept;
  ~Builder();

  const Shape& shape() const;
  Dtype dtype() const;

  /// The number of entries so far, counting repeats.
  std::int64_t size() const;

  /// The fixed capacity, or `std::nullopt` for a builder that grows.
  std::optional<std::int64_t> capacity() const;

  /// Bytes allocated.
  std::int64_t nbytes() const;

  /// Appends one entry, whose value is converted as by `Scalar::to`. Throws CapacityError if the
  /// builder is full.
  void append(std::span<const std::int64_t> coord, const Scalar& value);
  void append(std::initializer_list<std::int64_t> coord, const Scalar& value) {
    append(std::span(coord.begin(), coord.size()), value);
  }

  /// Appends all of these entries, or none. The values are cast as by `astype`.
  void extend(const std::vector<ArrayView>& coords, ArrayView values);

  /// The entry at `index`. A negative index counts from the end.
  Entry operator[](std::int64_t index) const;

  /// Sorts the entries by their coordinates, in row-major order. The sort is stable.
  void sort();

  /// Whether the coordinates strictly increase.
  bool is_canonical() const;

  /// Forgets the entries and keeps the memory.
  void clear();

  /// A tensor of the entries so far. The builder stays as it is.
  Tensor finish(const FinishOptions& options = {}) const;

 private:
  std::vector<ArrayView> coords() const;
  ArrayView values() const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fibril
#pragma GCC visibility pop
