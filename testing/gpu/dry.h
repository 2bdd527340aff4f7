// A GPU back end that selects its launches but runs none, and operands for it
// that have no memory behind them.

#ifndef RESTRIDE_TESTING_GPU_DRY_H_
#define RESTRIDE_TESTING_GPU_DRY_H_

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/kernel.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"
#include "restride/shape/layout.h"
#include "restride/shape/shape.h"
#include "restride/testing/emulator/emulator.h"

namespace restride::test {

// `take` gets each launch that is within `limits`. Any other fails its op.
inline GpuBackend DryBackend(
    std::function<absl::Status(const gpu::Launch&)> take,
    const gpu::Limits& limits = gpu::CudaLimits()) {
  gpu::EmulatorOptions options;
  options.limits = limits;
  options.instead = std::move(take);
  return GpuBackend(gpu::MakeEmulator(options));
}

// Hands out dense views at addresses that do not overlap.
class AddressSpace {
 public:
  View Dense(DType dtype, const Shape& shape) {
    const auto bytes =
        *shape.NumElements() * static_cast<int64_t>(SizeOf(dtype));
    const uintptr_t address =
        std::exchange(next_, (next_ + bytes + 256) & ~255UL);
    return {reinterpret_cast<void*>(address), bytes, dtype,
            Layout::RowMajor(shape), gpu::EmulatorOptions().device};
  }

  template <typename Piece = ConstView>
  std::vector<Piece> Many(int count, DType dtype, const Shape& shape) {
    std::vector<Piece> views;
    views.reserve(count);
    for (int i = 0; i < count; ++i) views.push_back(Dense(dtype, shape));
    return views;
  }

 private:
  uintptr_t next_ = uintptr_t{1} << 20;
};

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_GPU_DRY_H_
