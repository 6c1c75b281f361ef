#include "core/mapped.h"

#include <fibril/layout.h>

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

#include "core/buffer.h"
#include "core/errors.h"
#include "core/tensor.h"

namespace fibril {
namespace {

struct Mappings {
  std::mutex mutex;
  std::map<std::uintptr_t, std::uintptr_t> start_by_end;
};

/// The registry is never destroyed, because a tensor may outlive any static variable.
Mappings& mappings() {
  static auto* const all = new Mappings;
  return *all;
}

/// The number of mappings, kept so that a program that maps nothing never takes the lock.
constinit std::atomic<std::int64_t> mapping_count = 0;

bool lies_in_file(const Array& array) {
  if (mapping_count == 0 || array.size() == 0 || is_on_gpu(array)) return false;
  const auto address = reinterpret_cast<std::uintptr_t>(array.address());
  const std::scoped_lock lock(mappings().mutex);
  const auto found = mappings().start_by_end.upper_bound(address);
  return found != mappings().start_by_end.end() && found->second <= address;
}

Tensor in_memory(const Tensor& tensor) {
  const TensorState& state = TensorState::of(tensor);
  Arrays arrays{state.levels(), state.storage().values()};
  move_into_memory(arrays.values);
  for (LevelArrays& level : arrays.levels) {
    move_into_memory(level.positions);
    move_into_memory(level.coordinates);
  }
  return TensorState::make(state.layout, std::move(arrays), state.fill, state.nnz);
}

}  // namespace

MappedAddresses::MappedAddresses(const void* start, std::int64_t bytes)
    : end_(reinterpret_cast<std::uintptr_t>(start) + bytes) {
  const std::scoped_lock lock(mappings().mutex);
  mappings().start_by_end[end_] = end_ - bytes;
  ++mapping_count;
}

MappedAddresses::~MappedAddresses() {
  const std::scoped_lock lock(mappings().mutex);
  mappings().start_by_end.erase(end_);
  --mapping_count;
}

void move_into_memory(Array& array) {
  if (!lies_in_file(array)) return;
  require_room(array.size(), itemsize(array.dtype()), "a result in memory");
  const Buffer copied(array.dtype(), array.size());
  for_each_part(array.size(), [&](Range part) {
    std::memcpy(copied.at(part.begin), address_of(array, part.begin), part.size() * copied.width());
  });
  array = copied.array();
}

Tensor as_view_of(const Tensor& source, Tensor view) {
  const auto& mapped = TensorState::of(source).mapped;
  if (!mapped) return view;
  const TensorState& state = TensorState::of(view);
  return TensorState::make(state.layout, {state.levels(), state.storage().values()}, state.fill,
                           state.nnz, mapped);
}

void detach_from_files(Tensor& result) {
  if (mapping_count > 0 && !TensorState::of(result).mapped) result = in_memory(result);
}

void detach_from_files(std::vector<Tensor>& results) {
  for (Tensor& result : results) detach_from_files(result);
}

Tensor copy(const Tensor& tensor) {
  return as_operation("copy",
                      [&] { return TensorState::of(tensor).mapped ? in_memory(tensor) : tensor; });
}

}  // namespace fibril
