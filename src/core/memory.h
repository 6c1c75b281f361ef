// Asking the system how much memory there is, since it would grant more and then kill the process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/natural.h"
#include "core/tuning.h"

namespace fibril {

/// The free memory in bytes, within the limits of this process's control groups. Tests pass another
/// `root` for the system's files.
std::int64_t available_memory(const std::filesystem::path& root = "/");

/// Throws OutOfMemory, naming `purpose` and the `advice`, unless that many bytes are to be had.
void require_memory(const Natural& bytes, std::string_view purpose, std::string_view advice = "");

/// Below this many bytes, asking how much memory is free would cost a noticeable share of the work.
inline constexpr std::int64_t always_affordable = std::int64_t{1} << 26;

/// `require_memory` for so many items, at no cost where they are few.
inline void require_room(std::int64_t count, std::int64_t width, std::string_view purpose) {
  if (count > std::min(always_affordable, tuning.memory_limit) / width) {
    require_memory(Natural(count) * width, purpose);
  }
}

}  // namespace fibril
