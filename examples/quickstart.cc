// A whole program: it slices, transposes and concatenates in one pass.

#include <cstdint>
#include <iostream>
#include <vector>

#include "absl/status/status.h"
// [START append_history]
#include "restride/restride.h"

// The same function runs on the CPU, CUDA and HIP, in one pass over the data.
absl::Status AppendHistory(const restride::Backend& on,
                           const restride::ConstView& prefix,
                           const restride::ConstView& cache, int64_t length,
                           const restride::View& out) {
  // Views move nothing: [batch, heads, time, dim] to [batch, time, heads, dim].
  auto history = cache.Slice(/*axis=*/2, {0, length}).Permute({0, 2, 1, 3});
  return restride::Concat(on, {prefix, history}, /*axis=*/1, out);
}
// [END append_history]

int main() {
  // [START call]
  const std::vector<float> prefix = {-1, -2};
  const std::vector<float> cache = {10, 11, 12, 20, 21, 22};
  std::vector<float> out(6);

  const restride::CpuBackend cpu;
  const absl::Status status =
      AppendHistory(cpu, restride::ViewOf(prefix).Reshape({1, 1, 2, 1}),
                    restride::ViewOf(cache).Reshape({1, 2, 3, 1}), /*length=*/2,
                    restride::ViewOf(out).Reshape({1, 3, 2, 1}));
  const bool right = out == std::vector<float>{-1, -2, 10, 20, 11, 21};
  // [END call]

  std::cout << status << ":";
  for (const float value : out) std::cout << " " << value;
  std::cout << "\n";
  return status.ok() && right ? 0 : 1;
}
