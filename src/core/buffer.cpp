#include "core/buffer.h"

#include "core/allocation.h"
#include "core/errors.h"
#include "core/parallel.h"

namespace fibril {

Buffer::Buffer(Dtype dtype, std::int64_t size, bool zeroed)
    : size_(size), width_(itemsize(dtype)), dtype_(dtype) {
  if (size > always_affordable / width_) {
    require_memory(Natural(size) * width_, cat("an array of ", size, " ", dtype, " elements"));
  }
  data_ = allocate(nbytes(), zeroed);
}

void Buffer::touch_pages() const {
  constexpr std::int64_t small_page = 1 << 12;
  for_each_part(size_, [&](Range part) {
    for (std::int64_t byte = 0; byte < part.size() * width_; byte += small_page) {
      at(part.begin)[byte] = std::byte{0};
    }
  });
}

}  // namespace fibril
