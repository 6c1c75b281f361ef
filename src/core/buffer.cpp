#include "core/buffer.h"

#include <sys/mman.h>

#include <cstdlib>

#include "core/errors.h"
#include "core/parallel.h"

namespace fibril {
namespace {

constexpr std::size_t small_page = std::size_t{1} << 12;
constexpr std::size_t huge_page = std::size_t{1} << 21;

/// Large blocks are aligned to huge pages, which fault in ten times as fast as small ones.
std::shared_ptr<void> allocate(std::size_t bytes, bool zeroed) {
  const bool large = bytes >= 2 * huge_page;
  const std::size_t whole_pages = (bytes + huge_page - 1) / huge_page * huge_page;
  std::size_t reserved = large ? whole_pages + huge_page : std::max<std::size_t>(bytes, 1);
  void* start = zeroed ? std::calloc(reserved, 1) : std::malloc(reserved);
  if (start == nullptr) throw OutOfMemory("the system refused an array of ", bytes, " bytes");
  std::shared_ptr<void> block(start, [](void* memory) { std::free(memory); });
  if (!large) return block;
  std::align(huge_page, whole_pages, start, reserved);
#ifdef MADV_HUGEPAGE
  madvise(start, whole_pages, MADV_HUGEPAGE);
#endif
  return {block, start};
}

}  // namespace

Buffer::Buffer(Dtype dtype, std::int64_t size, bool zeroed)
    : size_(size), width_(itemsize(dtype)), dtype_(dtype) {
  if (size > always_affordable / width_) {
    require_memory(Natural(size) * width_, cat("an array of ", size, " ", dtype, " elements"));
  }
  data_ = allocate(nbytes(), zeroed);
}

void Buffer::touch_pages() const {
  for_each_part(size_, [&](Range part) {
    for (std::int64_t byte = 0; byte < part.size() * width_; byte += small_page) {
      at(part.begin)[byte] = std::byte{0};
    }
  });
}

}  // namespace fibril
