#include "restride/benchmarks/cpu_loops.h"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/types/span.h"
#include "restride/benchmarks/rows.h"
#include "restride/benchmarks/touched.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/cpu_loops.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// Highway needs this order.
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace restride::benchmarks::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void StreamLine(const uint8_t* from, uint8_t* to, int64_t line) {
  const hn::CappedTag<uint8_t, kLineBytes> d;
  for (size_t i = 0; i < kLineBytes; i += hn::Lanes(d)) {
    const size_t at = line * kLineBytes + i;
    hn::Stream(hn::Load(d, from + at), d, to + at);
  }
}

void Stream(const uint8_t* from, uint8_t* to, int64_t lines, bool two_ways) {
  // The halves are 2 KiB out of step, so that neither's loads seem to the core
  // to depend on the other's stores.
  const int64_t half = two_ways && lines >= 256 ? lines / 128 * 64 - 32 : 0;
  for (int64_t line = 0; line < half; ++line) {
    StreamLine(from, to, line);
    StreamLine(from, to, half + line);
  }
  for (int64_t line = 2 * half; line < lines; ++line) {
    StreamLine(from, to, line);
  }
  hwy::FlushStream();
}

void Copy(absl::Span<const Row> rows) {
  // A hand-written loop would have its short rows inlined, too.
  constexpr size_t kLibraryFrom = 1024;
  const hn::CappedTag<uint8_t, kLineBytes> d;
  const size_t lanes = hn::Lanes(d);
  for (const Row& row : rows) {
    const size_t bytes = row.bytes;
    const auto* from = reinterpret_cast<const uint8_t*>(row.from);
    auto* to = reinterpret_cast<uint8_t*>(row.to);
    if (bytes < lanes || bytes >= kLibraryFrom) {
      std::memmove(to, from, bytes);
      continue;
    }
    for (size_t at = 0; at + lanes < bytes; at += lanes) {
      hn::StoreU(hn::LoadU(d, from + at), d, to + at);
    }
    hn::StoreU(hn::LoadU(d, from + bytes - lanes), d, to + bytes - lanes);
  }
}

void AddF32(absl::Span<const Row> rows) {
  const hn::ScalableTag<float> d;
  for (const Row& row : rows) {
    const size_t count = row.bytes / sizeof(float);
    const auto* a = reinterpret_cast<const float*>(row.from);
    const auto* b = reinterpret_cast<const float*>(row.second);
    auto* sum = reinterpret_cast<float*>(row.to);
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
      hn::StoreU(hn::Add(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, sum + i);
    }
    for (; i < count; ++i) sum[i] = a[i] + b[i];
  }
}

}  // namespace
}  // namespace restride::benchmarks::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::benchmarks {

HWY_EXPORT(Stream);
HWY_EXPORT(Copy);
HWY_EXPORT(AddF32);

void StreamLines(const std::byte* from, std::byte* to, int64_t lines,
                 bool two_ways) {
  HWY_DYNAMIC_DISPATCH(Stream)(reinterpret_cast<const uint8_t*>(from),
                               reinterpret_cast<uint8_t*>(to), lines, two_ways);
}

void CopyRows(absl::Span<const Row> rows) { HWY_DYNAMIC_DISPATCH(Copy)(rows); }

void AddF32Rows(absl::Span<const Row> rows) {
  HWY_DYNAMIC_DISPATCH(AddF32)(rows);
}

}  // namespace restride::benchmarks
#endif
