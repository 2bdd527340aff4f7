// For tests that run one op on the CPU back end and on the reference.

#ifndef RESTRIDE_CPU_AS_REFERENCE_H_
#define RESTRIDE_CPU_AS_REFERENCE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "hwy/highway.h"
#include "restride/cpu/backend.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/view.h"

namespace restride {

template <typename T>
std::vector<T> Pattern(size_t size) {
  std::vector<T> values(size);
  for (size_t i = 0; i < size; ++i) values[i] = static_cast<T>(i * 7 + i / 251);
  return values;
}

inline CpuBackend OnThreeThreads(int64_t cache_bytes) {
  CpuOptions options;
  options.threads = 3;
  options.cache_bytes = cache_bytes;
  options.bytes_per_thread = 1024;
  return CpuBackend(options);
}

inline CpuBackend Streaming() { return OnThreeThreads(/*cache_bytes=*/1); }

// Runs `op` into `size` elements that start `shift` bytes into a buffer,
// streamed as each kind of core would and in cache, on each SIMD target.
template <typename T>
void ExpectAsReference(
    int64_t size, int64_t shift,
    absl::FunctionRef<absl::Status(const Backend&, const View&)> op) {
  const auto run = [&](const Backend& on) {
    const int64_t bytes = size * int64_t{sizeof(T)};
    std::vector<uint8_t> buffer(shift + bytes + 64, 0xA5);
    const absl::Status status = op(on, View(&buffer[shift], bytes, DTypeOf<T>(),
                                            Layout::RowMajor({size})));
    EXPECT_TRUE(status.ok()) << status;
    return buffer;
  };
  const std::vector<uint8_t> expected = run(ReferenceBackend());
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(::testing::Message() << hwy::TargetName(target) << ": " << size
                                      << " elements, shifted by " << shift);
    hwy::SetSupportedTargetsForTest(target);
    for (const cpu::Core core : cpu::kCores) {
      cpu::SetCoreForTest(core);
      EXPECT_TRUE(run(Streaming()) == expected) << static_cast<int>(core);
    }
    cpu::SetCoreForTest(std::nullopt);
    EXPECT_TRUE(run(CpuBackend()) == expected);
    EXPECT_TRUE(run(OnThreeThreads(/*cache_bytes=*/1 << 30)) == expected);
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace restride

#endif  // RESTRIDE_CPU_AS_REFERENCE_H_
