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
  /// Allocates once, for this many entries. Without it the builder grows as needed.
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
/// container, a call that changes it must not overlap with any other.
class Builder {
 public:
  explicit Builder(const Shape& shape, Dtype dtype = Dtype::float64,
                   const BuilderOptions& options = {});
  Builder(Builder&&) noexcept;
  Builder& operator=(Builder&&) noexcept;
  ~Builder();

  const Shape& shape() const;
  Dtype dtype() const;

  /// The entries so far, counting repeats.
  std::int64_t size() const;

  /// Nothing for a builder that grows.
  std::optional<std::int64_t> capacity() const;

  /// Bytes allocated.
  std::int64_t nbytes() const;

  /// Throws CapacityError when full. The value is converted as by `Scalar::to`.
  void append(std::span<const std::int64_t> coord, const Scalar& value);
  void append(std::initializer_list<std::int64_t> coord, const Scalar& value) {
    append(std::span(coord.begin(), coord.size()), value);
  }

  /// Appends all of these entries, or none. The values are cast as by `astype`.
  void extend(const std::vector<ArrayView>& coords, ArrayView values);

  /// A negative index counts from the end.
  Entry operator[](std::int64_t index) const;

  /// Stable and row-major. Values move with their coordinates.
  void sort();

  /// Whether the coordinates strictly increase.
  bool is_canonical() const;

  /// Forgets the entries and keeps the memory.
  void clear();

  /// A tensor of the entries so far. The builder stays as it is.
  Tensor finish(const FinishOptions& options = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fibril
#pragma GCC visibility pop
