#include "io/gzip_reader.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace fibril::io {

GzipReader::GzipReader(const InputFile& file)
    : file_(file), input_(std::size_t{1} << 16), stream_(std::make_unique<z_stream>()) {
  stream_->next_in = input_.data();
  is_gzipped_ = is_at_member();
  constexpr int gzip_wrapper = 16;
  if (is_gzipped_ && inflateInit2(stream_.get(), MAX_WBITS + gzip_wrapper) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipReader::~GzipReader() {
  if (is_gzipped_) inflateEnd(stream_.get());
}

std::int64_t GzipReader::offset() const { return fetched_ - stream_->avail_in; }

std::size_t GzipReader::read(char* to, std::size_t bytes) {
  if (!is_gzipped_) return pass_through(to, bytes);
  stream_->next_out = reinterpret_cast<Bytef*>(to);
  stream_->avail_out = static_cast<uInt>(bytes);
  while (stream_->avail_out > 0 && (is_in_member_ || enter_next_member())) {
    if (!has_input()) throw parse_error(file_.path(), 0, "the gzipped file is cut short");
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) {
      throw parse_error(file_.path(), 0, "the gzipped data is damaged before byte ", offset());
    }
    is_in_member_ = status == Z_OK;
  }
  return bytes - stream_->avail_out;
}

bool GzipReader::has_input(std::size_t bytes) {
  const std::size_t waiting = stream_->avail_in;
  if (waiting >= bytes) return true;
  std::memmove(input_.data(), stream_->next_in, waiting);
  const std::size_t got = file_.read(&input_[waiting], input_.size() - waiting);
  fetched_ += static_cast<std::int64_t>(got);
  stream_->next_in = input_.data();
  stream_->avail_in = static_cast<uInt>(waiting + got);
  return stream_->avail_in >= bytes;
}

bool GzipReader::is_at_member() {
  return has_input(2) && stream_->next_in[0] == 0x1F && stream_->next_in[1] == 0x8B;
}

bool GzipReader::enter_next_member() {
  for (; has_input() && *stream_->next_in == 0; --stream_->avail_in) ++stream_->next_in;
  if (!has_input()) return false;
  if (!is_at_member()) {
    throw parse_error(file_.path(), 0, "the gzipped data ends at byte ", offset(),
                      ", but the file goes on; if rows were appended, they must be gzipped too");
  }
  inflateReset(stream_.get());
  return true;
}

std::size_t GzipReader::pass_through(char* to, std::size_t bytes) {
  const std::size_t waiting = std::min<std::size_t>(stream_->avail_in, bytes);
  std::memcpy(to, stream_->next_in, waiting);
  stream_->next_in += waiting;
  stream_->avail_in -= static_cast<uInt>(waiting);
  const std::size_t got = file_.read(to + waiting, bytes - waiting);
  fetched_ += static_cast<std::int64_t>(got);
  return waiting + got;
}

}  // namespace fibril::io
