#include "platform/files.h"

#include <windows.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <system_error>
#include <vector>

namespace fibril::platform {
namespace {

[[noreturn]] void throw_last_error() {
  const auto code = static_cast<int>(GetLastError());
  const std::error_condition known = std::system_category().default_error_condition(code);
  const bool has_errno = known.category() == std::generic_category();
  throw std::system_error(has_errno ? known.value() : EIO, std::generic_category());
}

HANDLE as_handle(std::intptr_t number) { return reinterpret_cast<HANDLE>(number); }

std::intptr_t open_shared(const Path& path, DWORD access, DWORD creation = OPEN_EXISTING,
                          SECURITY_ATTRIBUTES* security = nullptr) {
  constexpr DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return reinterpret_cast<std::intptr_t>(CreateFileW(path.c_str(), access, sharing, security,
                                                     creation, FILE_ATTRIBUTE_NORMAL, nullptr));
}

/// Opens a file for a brief operation. Returns null if the file cannot be opened.
std::shared_ptr<void> open_briefly(const Path& path, DWORD access) {
  const HANDLE handle = as_handle(open_shared(path, access));
  return handle == INVALID_HANDLE_VALUE ? nullptr : std::shared_ptr<void>(handle, CloseHandle);
}

DWORD at_most_a_gigabyte(std::size_t bytes) {
  return static_cast<DWORD>(std::min(bytes, std::size_t{1} << 30));
}

std::size_t read_some(HANDLE file, void* to, std::size_t bytes, OVERLAPPED* place) {
  DWORD got = 0;
  if (ReadFile(file, to, at_most_a_gigabyte(bytes), &got, place) == 0 &&
      GetLastError() != ERROR_HANDLE_EOF && GetLastError() != ERROR_BROKEN_PIPE) {
    throw_last_error();
  }
  return got;
}

/// Unlike MoveFileEx, this replaces a file that is open or mapped. It needs NTFS.
bool rename_as_posix_does(const Path& from, const Path& to) {
  constexpr auto file_rename_info_ex = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
  constexpr DWORD replace_with_posix_semantics = 3;
  const std::wstring name = absolute(to).native();
  std::vector<std::byte> room(sizeof(FILE_RENAME_INFO) + (name.size() * sizeof(wchar_t)));
  auto* request = reinterpret_cast<FILE_RENAME_INFO*>(room.data());
  std::memcpy(room.data(), &replace_with_posix_semantics, sizeof(DWORD));
  request->FileNameLength = static_cast<DWORD>(name.size() * sizeof(wchar_t));
  std::memcpy(&room[offsetof(FILE_RENAME_INFO, FileName)], name.data(), request->FileNameLength);
  const auto file = open_briefly(from, DELETE);
  return file && SetFileInformationByHandle(file.get(), file_rename_info_ex, request,
                                            static_cast<DWORD>(room.size())) != 0;
}

}  // namespace

File::File(std::intptr_t handle) : handle_(handle) {
  if (handle == closed) throw_last_error();
}

File::~File() {
  if (handle_ != closed) CloseHandle(as_handle(handle_));
}

File File::open_to_read(const Path& path) { return File(open_shared(path, GENERIC_READ)); }

File File::open_to_write(const Path& path) { return File(open_shared(path, GENERIC_WRITE)); }

File File::create(const Path& path, const Path& model) {
  DWORD size = 0;
  GetFileSecurityW(model.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<std::byte> permissions(size);
  SECURITY_ATTRIBUTES security{sizeof security, permissions.data(), FALSE};
  const bool has_model = size > 0 && GetFileSecurityW(model.c_str(), DACL_SECURITY_INFORMATION,
                                                      permissions.data(), size, &size) != 0;
  return File(open_shared(path, GENERIC_WRITE, CREATE_NEW, has_model ? &security : nullptr));
}

File::Stamp File::stamp() const {
  if (GetFileType(as_handle(handle_)) != FILE_TYPE_DISK) return {};
  LARGE_INTEGER size;
  FILETIME written;
  if (GetFileSizeEx(as_handle(handle_), &size) == 0 ||
      GetFileTime(as_handle(handle_), nullptr, nullptr, &written) == 0) {
    throw_last_error();
  }
  return {size.QuadPart, (std::uint64_t{written.dwHighDateTime} << 32) | written.dwLowDateTime};
}

std::size_t File::read(void* to, std::size_t bytes) const {
  return read_some(as_handle(handle_), to, bytes, nullptr);
}

std::size_t File::read_at(std::int64_t offset, void* to, std::size_t bytes) const {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return read_some(as_handle(handle_), to, bytes, &place);
}

std::size_t File::write(std::string_view bytes) const {
  DWORD written = 0;
  const DWORD size = at_most_a_gigabyte(bytes.size());
  if (WriteFile(as_handle(handle_), bytes.data(), size, &written, nullptr) == 0) throw_last_error();
  return written;
}

std::shared_ptr<const std::byte> File::map(std::int64_t bytes) const {
  const HANDLE mapping =
      CreateFileMappingW(as_handle(handle_), nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (mapping == nullptr) throw_last_error();
  const std::shared_ptr<void> closes(mapping, CloseHandle);  // The view keeps the mapping alive.
  const void* start = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, bytes);
  if (start == nullptr) throw_last_error();
  return {static_cast<const std::byte*>(start), UnmapViewOfFile};
}

void File::sync() const {
  if (FlushFileBuffers(as_handle(handle_)) == 0 && GetLastError() != ERROR_INVALID_FUNCTION &&
      GetLastError() != ERROR_NOT_SUPPORTED) {
    throw_last_error();
  }
}

void File::close() {
  if (CloseHandle(as_handle(std::exchange(handle_, closed))) == 0) throw_last_error();
}

void require_writable(const Path& path) { File::open_to_write(path); }

// MinGW's std::filesystem knows no symbolic links.
Path follow_links(Path path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
    return path;
  }
  const auto file = open_briefly(path, 0);
  if (!file) throw_last_error();
  std::wstring name(GetFinalPathNameByHandleW(file.get(), nullptr, 0, 0), L'\0');
  name.resize(GetFinalPathNameByHandleW(file.get(), name.data(), name.size(), 0));
  if (name.empty()) throw_last_error();
  return name;
}

void replace_file(const Path& from, const Path& to) {
  constexpr DWORD options = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
  if (MoveFileExW(from.c_str(), to.c_str(), options) != 0) return;
  const DWORD error = GetLastError();
  if (rename_as_posix_does(from, to)) return;
  SetLastError(error);
  throw_last_error();
}

}  // namespace fibril::platform
