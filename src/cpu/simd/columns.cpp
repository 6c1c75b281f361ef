#include "cpu/simd/columns.h"

#include <array>
#include <cstring>
#include <functional>
#include <numeric>

#include "cpu/simd/vectorized.h"

namespace fibril::cpu {
namespace {

// How many entries ahead to prefetch: enough to cover a miss to memory.
constexpr std::int64_t prefetch_distance = 48;

const std::byte* bytes(const void* data) { return static_cast<const std::byte*>(data); }
std::byte* bytes(void* data) { return static_cast<std::byte*>(data); }

}  // namespace

void copy_indices(const void* from, int from_width, void* to, int to_width, std::int64_t count) {
  if (from == to) return;
  visit_index(from_width, [&]<class From>() {
    visit_index(to_width, [&]<class To>() {
      vectorized([in = static_cast<const From*>(from), out = static_cast<To*>(to), count] {
        for (std::int64_t i = 0; i < count; ++i) out[i] = static_cast<To>(in[i]);
      });
    });
  });
}

std::int64_t index_at(const Array& indices, std::int64_t position) {
  return visit_index(itemsize(indices.dtype()), [&]<class Index>() {
    return static_cast<std::int64_t>(static_cast<const Index*>(indices.data())[position]);
  });
}

void count_from(std::int64_t first, std::int64_t* to, std::int64_t count) {
  vectorized([=] {
    for (std::int64_t i = 0; i < count; ++i) to[i] = first + i;
  });
}

void flatten(std::span<const Column> columns, std::span<const std::int64_t> strides,
             std::int64_t* to, std::int64_t count) {
  bool started = false;
  for (std::size_t c = 0; c < strides.size(); ++c) {
    if (strides[c] == 0) continue;
    visit_column(columns[c].width, [&]<class T>() {
      vectorized([=, in = columns[c].as<T>(), stride = static_cast<std::uint64_t>(strides[c])] {
        for (std::int64_t i = 0; i < count; ++i) {
          to[i] = (started ? to[i] : 0) + static_cast<std::int64_t>(in[i] * stride);
        }
      });
    });
    started = true;
  }
  if (!started) std::fill_n(to, count, 0);
}

void gather(const void* from, const std::int64_t* index, void* to, int width, std::int64_t count) {
  visit_width(width, [in = bytes(from), out = bytes(to), index, count](auto size) {
    for (std::int64_t i = 0; i < count; ++i) {
      std::memmove(out + (i * size), in + (index[i] * size), size);
    }
  });
}

void gather_far(const void* from, const std::int64_t* index, void* to, int width,
                std::int64_t count) {
  visit_width(width, [in = bytes(from), out = bytes(to), index, count](auto size) {
    for (std::int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(in + (index[std::min(i + prefetch_distance, count - 1)] * size));
      std::memcpy(out + (i * size), in + (index[i] * size), size);
    }
  });
}

void scatter(const void* from, const std::int64_t* index, void* to, int width, std::int64_t count) {
  visit_width(width, [in = bytes(from), out = bytes(to), index, count](auto size) {
    std::int64_t i = 0;
    for (; i + prefetch_distance < count; ++i) {
      __builtin_prefetch(out + (index[i + prefetch_distance] * size), 1);
      std::memcpy(out + (index[i] * size), in + (i * size), size);
    }
    for (; i < count; ++i) std::memcpy(out + (index[i] * size), in + (i * size), size);
  });
}

void fill(const void* value, void* to, int width, std::int64_t count) {
  visit_width(width, [&](auto size) {
    std::array<std::byte, size> element{};
    std::memcpy(element.data(), value, size);
    vectorized([=, out = bytes(to)] {
      for (std::int64_t i = 0; i < count; ++i) std::memcpy(out + (i * size), element.data(), size);
    });
  });
}

void copy_elements(ArrayView from, Range range, void* to) {
  const std::byte* in = address_of(from, range.begin);
  const std::int64_t count = range.size();
  visit_width(itemsize(from.dtype()), [in, out = bytes(to), count, from](auto size) {
    const std::int64_t step = from.stride() * std::int64_t{size};
    if (from.stride() == 1) {
      std::copy_n(in, count * size, out);
    } else {
      for (std::int64_t i = 0; i < count; ++i) std::memcpy(out + (i * size), in + (i * step), size);
    }
  });
}

void flag_changes(const Column& column, std::uint64_t previous, std::uint8_t* flags,
                  std::int64_t count) {
  flags[0] |= static_cast<std::uint8_t>(column[0] != previous);
  visit_column(column.width, [&]<class T>() {
    vectorized([in = column.as<T>(), flags, count] {
      for (std::int64_t i = 1; i < count; ++i) {
        flags[i] |= static_cast<std::uint8_t>(in[i] != in[i - 1]);
      }
    });
  });
}

bool are_flags(const std::uint8_t* bytes, std::int64_t count) {
  return std::accumulate(bytes, bytes + count, std::uint8_t{0}, std::bit_or<std::uint8_t>{}) <= 1;
}

std::int64_t count_flags(const std::uint8_t* flags, std::int64_t count) {
  return vectorized([=] {
    std::uint32_t total = 0;  // Callers flag a tile or a segment at a time.
    for (std::int64_t i = 0; i < count; ++i) total += flags[i];
    return std::int64_t{total};
  });
}

std::int64_t list_flags(const std::uint8_t* flags, std::int64_t* list, std::int64_t count) {
  std::int64_t listed = 0;
  const auto list_each = [&](Range some) {
#pragma GCC unroll 4
    for (std::int64_t i = some.begin; i < some.end; ++i) {
      list[listed] = i;
      listed += flags[i];
    }
  };
  // A stretch without flags is skipped. Within a stretch, no branch depends on the flags.
  std::array<std::uint64_t, 4> words;
  constexpr std::int64_t stretch = sizeof(words);
  std::int64_t first = 0;
  for (; first + stretch <= count; first += stretch) {
    std::memcpy(words.data(), flags + first, stretch);
    if ((words[0] | words[1] | words[2] | words[3]) != 0) list_each({first, first + stretch});
  }
  list_each({first, count});
  return listed;
}

}  // namespace fibril::cpu
