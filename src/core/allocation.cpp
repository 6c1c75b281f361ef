#include "core/allocation.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "core/errors.h"
#include "core/parallel.h"
#include "platform/hints.h"

namespace fibril {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t worth_aligning = 16 * cache_line;
constexpr std::size_t huge_page = std::size_t{1} << 21;

/// From this size on, malloc may give a freed block back to the system, which then has to clear new
/// pages for the next call. That can cost more than the call's own work.
constexpr std::size_t worth_keeping = std::size_t{1} << 17;

/// The most free memory that malloc may keep. A process sets this variable, as Dask's workers do,
/// so that malloc returns the rest to the system.
std::size_t trim_threshold() noexcept {
  const char* const variable = std::getenv("MALLOC_TRIM_THRESHOLD_");
  return variable == nullptr ? SIZE_MAX : std::strtoull(variable, nullptr, 0);
}

const std::size_t most_unused_bytes = trim_threshold();

struct Block {
  void* memory = nullptr;  ///< What to free.
  void* start = nullptr;
  std::size_t bytes = 0;
};

/// The blocks that were freed last, up to `tuning.spare_bytes`. A thread that finds the list in use
/// goes to malloc instead, so no thread ever waits, not even in a forked child.
class SpareBlocks {
 public:
  /// Returns a spare block of `bytes` or slightly more. If there is none, frees as many spare bytes
  /// as the caller is about to allocate, so that spare blocks do not raise the peak memory use.
  Block take(std::size_t bytes) {
    if (is_busy_.test_and_set(std::memory_order_acquire)) return {};
    Block found;
    for (std::size_t k = count_; k-- > 0 && found.memory == nullptr;) {
      if (blocks_[k].bytes >= bytes && blocks_[k].bytes <= bytes + (bytes / 8)) found = remove(k);
    }
    if (found.memory == nullptr) shrink_to(bytes_ - std::min(bytes, bytes_));
    is_busy_.clear(std::memory_order_release);
    return found;
  }

  void keep(Block block) {
    const auto most = std::min(static_cast<std::size_t>(tuning.spare_bytes), most_unused_bytes);
    if (block.bytes < worth_keeping || block.bytes > most ||
        is_busy_.test_and_set(std::memory_order_acquire)) {
      return std::free(block.memory);
    }
    shrink_to(most - block.bytes);
    if (count_ == blocks_.size()) std::free(remove(0).memory);
    blocks_[count_++] = block;
    bytes_ += block.bytes;
    is_busy_.clear(std::memory_order_release);
  }

 private:
  Block remove(std::size_t k) {
    const Block block = blocks_[k];
    std::shift_left(blocks_.begin() + k, blocks_.begin() + count_--, 1);
    bytes_ -= block.bytes;
    return block;
  }

  void shrink_to(std::size_t bytes) {
    while (bytes_ > bytes) std::free(remove(0).memory);
  }

  std::atomic_flag is_busy_;
  std::array<Block, 16> blocks_{};  // The oldest comes first.
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

constinit SpareBlocks spare_blocks;

Block fresh_block(std::size_t bytes, bool zeroed) {
  const bool is_large = bytes >= 2 * huge_page;
  const std::size_t unit = is_large ? huge_page : cache_line;
  const std::size_t rounded = (bytes + unit - 1) & ~(unit - 1);
  // A huge page is resident as a whole. Where much would be unused, small pages hold the tail.
  if (!is_large || rounded - bytes <= bytes / 32) bytes = rounded;
  std::size_t reserved = bytes + unit - 1;
  Block block{zeroed ? std::calloc(reserved, 1) : std::malloc(reserved), nullptr, bytes};
  if (block.memory == nullptr)
    throw OutOfMemory("the system refused an array of ", bytes, " bytes");
  block.start = block.memory;
  std::align(unit, bytes, block.start, reserved);
  if (is_large) platform::prefer_huge_pages(block.start, bytes & ~(huge_page - 1));
  return block;
}

/// Owns a block. `make_shared` puts this object in the shared pointer's control block.
struct HeldBlock {
  HeldBlock() = default;
  HeldBlock(const HeldBlock&) = delete;
  HeldBlock& operator=(const HeldBlock&) = delete;
  ~HeldBlock() { spare_blocks.keep(block); }

  Block block;
};

/// An allocator that leaves room for a small array behind a shared pointer's control block, so that
/// both take one allocation.
template <class T>
struct WithRoom {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  WithRoom(std::size_t bytes, void** room) : bytes(bytes), room(room) {}
  template <class Other>
  WithRoom(const WithRoom<Other>& other) : WithRoom(other.bytes, other.room) {}

  T* allocate(std::size_t count) const {
    const std::size_t head = ceil_div(count * sizeof(T), 16) * 16;
    void* memory = ::operator new(head + bytes);
    *room = static_cast<std::byte*>(memory) + head;
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) const { ::operator delete(memory); }

  std::size_t bytes;
  void** room;
};

}  // namespace

std::shared_ptr<void> allocate(std::size_t bytes, bool zeroed) {
  if (bytes < worth_aligning) {
    void* room = nullptr;
    auto owner = std::allocate_shared<char>(WithRoom<char>(bytes, &room));
    if (zeroed) std::memset(room, 0, bytes);
    return {std::move(owner), room};
  }
  auto held = std::make_shared<HeldBlock>();
  Block& block = held->block;
  if (bytes >= worth_keeping) block = spare_blocks.take(bytes);
  if (block.memory == nullptr) {
    block = fresh_block(bytes, zeroed);
  } else if (zeroed) {
    constexpr std::int64_t cheap = 32;  // Clearing so many bytes costs about as much as an entry.
    const auto size = static_cast<std::int64_t>(bytes);
    Parts(size, threads_for(size / cheap)).run([&](int, Range part) {
      std::memset(static_cast<std::byte*>(block.start) + part.begin, 0, part.size());
    });
  }
  return {std::move(held), block.start};
}

}  // namespace fibril
