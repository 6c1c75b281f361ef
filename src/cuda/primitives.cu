// Scans and sorts, from Thrust and CUB.
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <list>

#include "core/layout.h"
#include "cuda/launch.cuh"
#include "cuda/primitives.h"

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#else
#include <thrust/sort.h>
#endif

namespace fibril::cuda {
namespace {

/// Gives Thrust its temporary arrays from our stream, and keeps them until the algorithm is queued.
class Workspace {
 public:
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) {
    return address_as<char>(held_.emplace_back(cuda::allocate(Dtype::uint8, bytes)));
  }
  void deallocate(char* /*address*/, std::size_t /*bytes*/) {}

  auto policy() {
#ifdef __CUDACC__
    return thrust::cuda::par_nosync(*this).on(static_cast<cudaStream_t>(current_stream));
#else
    return thrust::device(*this);
#endif
  }

 private:
  std::list<Array> held_;
};

template <class T>
struct Larger {
  FIBRIL_KERNEL T operator()(T a, T b) const { return a < b ? b : a; }
};

template <class Visit>
void visit_word(const Array& array, Visit visit) {
  if (itemsize(array.dtype()) == 4) return visit(address_as<std::uint32_t>(array));
  visit(address_as<std::uint64_t>(array));
}

#ifdef __CUDACC__
template <class Key, class Payload>
void sort_words(const Pairs& from, const Pairs& to, int lowest_bit, int end_bit) {
  std::size_t bytes = 0;
  const auto sort_in = [&](void* room) {
    check(cub::DeviceRadixSort::SortPairs(
        room, bytes, address_as<const Key>(from.keys), address_as<Key>(to.keys),
        address_as<const Payload>(from.payload), address_as<Payload>(to.payload), from.keys.size(),
        lowest_bit, end_bit, static_cast<cudaStream_t>(current_stream)));
  };
  sort_in(nullptr);  // Only sets `bytes`.
  const Array room = allocate(Dtype::uint8, bytes);
  sort_in(address_as<void>(room));
}
#else
template <class Key, class Payload>
void sort_words(const Pairs& from, const Pairs& to, int lowest_bit, int end_bit) {
  const auto bits_of = [=](Key key) {
    const int unused = (8 * int{sizeof(Key)}) - end_bit;
    return static_cast<Key>(key << unused) >> (unused + lowest_bit);
  };
  Key* keys = address_as<Key>(to.keys);
  copy_bytes(keys, from.keys.address(), from.keys.nbytes());
  copy_bytes(address_as<void>(to.payload), from.payload.address(), from.payload.nbytes());
  thrust::stable_sort_by_key(thrust::device, keys, keys + to.keys.size(),
                             address_as<Payload>(to.payload),
                             [=](Key a, Key b) { return bits_of(a) < bits_of(b); });
}
#endif

}  // namespace

void running_sum(const Array& numbers) {
  Workspace workspace;
  visit_word(numbers, [&](auto* first) {
    thrust::inclusive_scan(workspace.policy(), first, first + numbers.size(), first);
  });
}

void running_max(const Array& numbers) {
  Workspace workspace;
  visit_word(numbers, [&]<class T>(T* first) {
    thrust::inclusive_scan(workspace.policy(), first, first + numbers.size(), first, Larger<T>{});
  });
}

Pairs sort_pairs(const Pairs& pairs, int lowest_bit, int end_bit) {
  const auto& [keys, payload] = pairs;
  Pairs sorted{allocate(keys.dtype(), keys.size()), allocate(payload.dtype(), payload.size())};
  visit_word(sorted.keys, [&]<class Key>(Key*) {
    visit_word(sorted.payload, [&]<class Payload>(Payload*) {
      sort_words<Key, Payload>(pairs, sorted, lowest_bit, end_bit);
    });
  });
  return sorted;
}

}  // namespace fibril::cuda
