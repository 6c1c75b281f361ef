#include "io/mapped_file.h"

#include <algorithm>
#include <utility>

#include "core/buffer.h"
#include "io/checksum.h"

namespace fibril::io {

MappedFile::MappedFile(const Path& path) : input_(path), bytes_(input_.map()) {
  if (bytes_) addresses_.emplace(bytes_.get(), input_.size());
}

void MappedFile::require_unchanged() const {
  if (input_.has_changed()) {
    throw parse_error(input_.path(), 0, "the file has changed since it was mapped; read it again");
  }
}

MappedArray::MappedArray(const MappedFile& file, Array array, std::int64_t block, Array checksums)
    : file_(&file),
      array_(std::move(array)),
      block_(block),
      checksums_(std::move(checksums)),
      is_sound_(checksums_.size()) {}

Array MappedArray::read(Range elements) const {
  if (elements.begin < 0 || elements.begin > elements.end || elements.end > array_.size()) {
    throw parse_error(file_->input().path(), 0, "the positions are out of order or out of range");
  }
  const int width = itemsize(array_.dtype());
  const std::int64_t first = elements.begin * width / block_;
  const std::int64_t end = elements.size() == 0 ? first : ceil_div(elements.end * width, block_);
  Parts(end - first, threads_for(elements.size())).run([&](int /*part*/, Range blocks) {
    for (std::int64_t i = blocks.begin; i < blocks.end; ++i) check_block(first + i);
  });
  return part_of(array_, elements.begin, elements.size());
}

void MappedArray::check_block(std::int64_t block) const {
  if (is_sound_[block]) return;
  Interruption::poll();
  const std::byte* start = elements<std::byte>(array_) + (block * block_);
  const std::int64_t bytes = std::min(block_, array_.nbytes() - (block * block_));
  if (Checksum::of(start, bytes).crc != elements<std::uint32_t>(checksums_)[block]) {
    throw parse_error(file_->input().path(), 0, "the block at byte ", start - file_->at(0),
                      " is damaged: its checksum does not match");
  }
  is_sound_[block] = true;
}

}  // namespace fibril::io
