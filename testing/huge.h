// Filling and checking tensors of several GiB with no second copy of them.

#ifndef RESTRIDE_TESTING_HUGE_H_
#define RESTRIDE_TESTING_HUGE_H_

#include <cstdint>
#include <vector>

#include "gtest/gtest.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/transfer.h"
#include "restride/kernels/view.h"

namespace restride::test {

inline constexpr int64_t kHugeChunkBytes = int64_t{64} << 20;

// A byte that depends on every bit of `position`, so that an offset that
// wrapped at 2^31 or 2^32 reads another.
constexpr uint8_t PatternAt(uint64_t position) {
  return static_cast<uint8_t>((position * 0x9E3779B97F4A7C15U) >> 56);
}

// The bytes of a contiguous view, on one axis.
inline View BytesOf(const View& view) {
  return view.Reshape({-1}).Reinterpret(DType::kU8);
}

// Sets byte i of a contiguous view to PatternAt(first + i).
inline void UploadPattern(const Backend& on, const View& view,
                          int64_t first = 0) {
  const View bytes = BytesOf(view);
  ASSERT_TRUE(bytes.ok()) << bytes.status();
  std::vector<uint8_t> chunk;
  for (int64_t at = 0; at < bytes.num_elements(); at += kHugeChunkBytes) {
    const View part = bytes.Slice(0, {at, at + kHugeChunkBytes});
    chunk.resize(part.num_elements());
    int64_t position = first + at;
    for (uint8_t& byte : chunk) byte = PatternAt(position++);
    ASSERT_EQ(Upload(on, ViewOf(chunk), part), absl::OkStatus());
  }
}

// Checks that byte i of a contiguous view is `expected(i)`.
template <typename Expected>
void ExpectBytes(const Backend& on, const View& view, Expected expected) {
  const View bytes = BytesOf(view);
  ASSERT_TRUE(bytes.ok()) << bytes.status();
  std::vector<uint8_t> chunk;
  for (int64_t at = 0; at < bytes.num_elements(); at += kHugeChunkBytes) {
    const View part = bytes.Slice(0, {at, at + kHugeChunkBytes});
    chunk.resize(part.num_elements());
    ASSERT_EQ(Download(on, part, ViewOf(chunk)), absl::OkStatus());
    int64_t position = at;
    for (const uint8_t byte : chunk) {
      if (byte != expected(position))
        FAIL() << "byte " << position << " is wrong";
      ++position;
    }
  }
}

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_HUGE_H_
