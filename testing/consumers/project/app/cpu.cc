// The CPU back end, in a program that uses Abseil and Highway itself.

#include <cstdint>
#include <iostream>
#include <numeric>
#include <vector>

#include "absl/status/status.h"
#include "restride/restride.h"

namespace consumer {
bool DispatchesToTheBestTarget();
}

int main() {
  // Large enough for threads.
  constexpr int kRows = 600, kColumns = 700;
  std::vector<int32_t> matrix(kRows * kColumns);
  std::iota(matrix.begin(), matrix.end(), 0);
  std::vector<int32_t> twice(2 * matrix.size());

  const restride::CpuBackend cpu;
  const auto transposed =
      restride::ViewOf(matrix).Reshape({kRows, kColumns}).Permute({1, 0});
  const auto out = restride::ViewOf(twice).Reshape({2, kColumns, kRows});
  absl::Status status = restride::Stack(cpu, {transposed, transposed}, 0, out);
  status.Update(restride::Add(cpu, out, out, out));

  int wrong = 0;
  for (int i = 0; i < 2 * kRows * kColumns; ++i) {
    wrong += twice[i] != 2 * (i % kRows * kColumns + i / kRows % kColumns);
  }
  const bool dispatches = consumer::DispatchesToTheBestTarget();
  if (status.ok() && wrong == 0 && dispatches) return 0;
  std::cerr << status << "; wrong elements: " << wrong
            << "; own dispatch is right: " << dispatches << "\n";
  return 1;
}
