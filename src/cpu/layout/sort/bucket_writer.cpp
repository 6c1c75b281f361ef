#include "cpu/layout/sort/bucket_writer.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/listing.h"
#include "cpu/simd/columns.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace fibril::cpu {
namespace {

// A batch covers places that start at a multiple of this, so that 4-byte elements fill a line.
constexpr std::int64_t batch = 16;

template <class T>
void write_lines(const std::array<T, batch>& from, T* to, [[maybe_unused]] bool far) {
#ifdef __SSE2__
  if (far && sizeof from >= 64) {
    for (std::size_t i = 0; i < sizeof from / sizeof(__m128i); ++i) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i,
                       _mm_load_si128(reinterpret_cast<const __m128i*>(from.data()) + i));
    }
    return;
  }
#endif
  std::memcpy(to, from.data(), sizeof from);
}

}  // namespace

BucketWriter::BucketWriter(const Buffer& first, const Buffer& second,
                           std::span<const std::int64_t> starts, std::span<const std::int64_t> ends,
                           bool far)
    : first_(first),
      second_(second),
      starts_(starts),
      ends_(ends),
      next_(starts.begin(), starts.end()),
      batches_(Dtype::uint8, std::ssize(starts) * batch * (first.width() + second.width())),
      far_(far) {}

void BucketWriter::append(const std::uint16_t* buckets, const void* firsts, const void* seconds,
                          std::int64_t count) {
  visit_column(first_.width(), [&]<class First>() {
    visit_width(second_.width(), [&](auto size) {
      append_as(buckets, static_cast<const First*>(firsts),
                static_cast<const std::array<std::byte, size>*>(seconds), count);
    });
  });
}

template <class First, class Second>
void BucketWriter::append_as(const std::uint16_t* buckets, const First* firsts,
                             const Second* seconds, std::int64_t count) {
  struct Batch {
    std::array<First, batch> firsts;
    std::array<Second, batch> seconds;
  };
  auto* batches = batches_.data<Batch>();
  std::int64_t* next = next_.data();
  for (std::int64_t i = 0; i < count; ++i) {
    const std::size_t bucket = buckets[i];
    Batch& waiting = batches[bucket];
    const std::int64_t place = next[bucket]++;
    const std::int64_t slot = place & (batch - 1);
    waiting.firsts[slot] = firsts[i];
    waiting.seconds[slot] = seconds[i];
    if (slot < batch - 1) continue;
    if (place >= ends_[bucket]) refuse_changed_arrays();
    if (place - slot < starts_[bucket]) {
      write_part(bucket, place + 1);
    } else {
      write_lines(waiting.firsts, first_.data<First>() + place - slot, far_);
      write_lines(waiting.seconds, second_.data<Second>() + place - slot, far_);
    }
  }
}

/// Writes the batch that ends at `end`, less any places that belong to the bucket before.
void BucketWriter::write_part(std::size_t bucket, std::int64_t end) const {
  const std::int64_t begin = std::max((end - 1) / batch * batch, starts_[bucket]);
  const std::byte* waiting = batches_.at(bucket * batch * (first_.width() + second_.width()));
  for (const Buffer* lane : {&first_, &second_}) {
    const int width = lane->width();
    std::memcpy(lane->at(begin), waiting + (begin % batch * width), (end - begin) * width);
    waiting += batch * width;
  }
}

void BucketWriter::finish() const {
  for (std::size_t bucket = 0; bucket < next_.size(); ++bucket) {
    if (next_[bucket] != ends_[bucket]) refuse_changed_arrays();
    if (next_[bucket] % batch != 0) write_part(bucket, next_[bucket]);
  }
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace fibril::cpu
