#include "io/text_input.h"

#include <algorithm>
#include <utility>

#include "core/tuning.h"

namespace fibril::io {
namespace {

/// The length of the whole lines at the start of `text`. A final CR may be half of a CRLF, so it
/// does not yet end a line.
std::size_t whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

}  // namespace

std::string_view cut_line(std::string_view& text) {
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  const std::string_view line(text.begin(), std::ranges::find_if(text, is_break));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

TextInput::TextInput(const Path& path, Part* part) : file_(path), stream_(file_), part_(part) {}

std::optional<Line> TextInput::next_line() {
  try {
    if (unread_header_.empty()) {
      if (!next_chunk(header_)) return std::nullopt;
      unread_header_ = header_.text();
    }
  } catch (const BadLine& bad) {
    throw parse_error(path(), lines_read_ + 1, bad.reason);
  }
  std::string_view text = cut_line(unread_header_);
  header_bytes_ += unread_header_.data() - text.data();
  if (++lines_read_ == 1 && text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos) {
    throw parse_error(path(), lines_read_,
                      "this is not plain text; if it is UTF-16, save it as UTF-8 or ASCII");
  }
  return Line{std::string(text), lines_read_};
}

void TextInput::enter_part() {
  if (stream_.is_gzipped()) {
    throw parse_error(path(), 0, "it is gzipped, so it cannot be read in parts; name it .gz");
  }
  unread_part_ = {line_start_from(part_->bytes.begin), line_start_from(part_->bytes.end)};
  unread_header_ = {};
  carry_.clear();
}

/// The offset of the first line that starts at or after `offset`. A line over the length limit is
/// cut at an arbitrary byte, and the part in which that line starts then refuses it.
std::int64_t TextInput::line_start_from(std::int64_t offset) const {
  if (offset <= header_bytes_ || offset >= file_.size()) {
    return std::min(std::max(offset, header_bytes_), file_.size());
  }
  const std::int64_t from = offset - 1;
  const std::int64_t count =
      std::min((2 * max_line_length) + tuning.text_chunk, file_.size() - from);
  std::string bytes(count + 1, '\n');
  file_.read_at(from, bytes.data(), count);
  std::string_view rest = bytes;
  cut_line(rest);
  return from + std::min<std::int64_t>(count, rest.data() - bytes.data());
}

std::int64_t TextInput::lines_skipped() const {
  if (part_ == nullptr) return 0;
  Part before{.bytes = {0, part_->bytes.begin}};
  TextInput again(path(), &before);
  again.header_bytes_ = header_bytes_;
  again.enter_part();
  std::int64_t lines = 0;
  for (Chunk chunk; again.next_chunk(chunk);) {
    for (std::string_view text = chunk.text(); !text.empty(); cut_line(text)) ++lines;
  }
  return lines;
}

bool TextInput::next_chunk(Chunk& chunk) {
  std::string& bytes = chunk.bytes;
  const auto reserve = [&](std::size_t size) {
    bytes.resize(std::max(bytes.size(), size + 1 + Chunk::padding));
  };
  if (!unread_header_.empty()) {
    reserve(chunk.size = unread_header_.size());
    std::ranges::copy(std::exchange(unread_header_, {}), bytes.begin());
    return true;
  }
  std::size_t size = carry_.size();
  reserve(size);
  std::ranges::copy(carry_, bytes.begin());
  for (chunk.size = 0; chunk.size == 0;) {
    if (std::cmp_greater(size, max_line_length)) {
      throw BadLine{cat("the line is longer than the limit of ", max_line_length, " bytes")};
    }
    reserve(size + tuning.text_chunk);
    const std::size_t got = read(&bytes[size], tuning.text_chunk);
    if (got == 0 && size == 0) return false;
    if (got == 0) {
      ended_within_line_ = bytes[size - 1] != '\r';
      bytes[size++] = '\n';
    }
    size += got;
    chunk.size = whole_lines({bytes.data(), size});
  }
  carry_.assign(bytes, chunk.size, size - chunk.size);
  return true;
}

std::size_t TextInput::read(char* to, std::size_t bytes) {
  if (unread_part_) {
    const auto count = std::min(static_cast<std::int64_t>(bytes), unread_part_->size());
    file_.read_at(std::exchange(unread_part_->begin, unread_part_->begin + count), to, count);
    return count;
  }
  return stream_.read(to, bytes);
}

double TextInput::share_read() const {
  const auto size = static_cast<double>(std::max<std::int64_t>(file_.size(), 1));
  return std::clamp(static_cast<double>(stream_.offset()) / size, 0.0, 1.0);
}

}  // namespace fibril::io
