#include "core/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "core/errors.h"
#include "core/parallel.h"

namespace fibril {
namespace {

constexpr std::size_t small_page = std::size_t{1} << 12;
constexpr std::size_t huge_page = std::size_t{1} << 21;

// Below this, asking the system what is free would cost a noticeable share of the work.
constexpr std::int64_t always_affordable = std::int64_t{1} << 26;

/// The number that follows `label` in a system file, or that opens the file if the label is empty.
std::optional<std::int64_t> system_figure(const char* path, std::string_view label = "") {
  std::ifstream file(path);
  std::string word;
  while (word != label && file >> word) {
  }
  std::int64_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

std::int64_t available_memory() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (const auto free = system_figure("/proc/meminfo", "MemAvailable:")) {
    bytes = (*free + system_figure("/proc/meminfo", "SwapFree:").value_or(0)) * 1024;
  }
  for (const char* container_limit :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    bytes = std::min(bytes, system_figure(container_limit).value_or(bytes));
  }
  return bytes;
}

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

void require_memory(const Natural& bytes, std::string_view purpose, std::string_view advice) {
  const std::int64_t needed = bytes.to_int64().value_or(std::numeric_limits<std::int64_t>::max());
  if (needed <= always_affordable) return;
  const std::int64_t available = available_memory();
  if (needed > available) {
    throw OutOfMemory(purpose, " needs ", bytes, " bytes, and ", available, " are available",
                      advice.empty() ? "" : "; ", advice);
  }
}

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
