#include "restride/cpu/tiling.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "gtest/gtest.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {
namespace {

// Three columns of bytes, each dense along another loop, joined to a wide
// piece. The pitch of the first asks for a long run, which no stage has room
// for.
TEST(TilingTest, ShrinksTheBlocksOfWidePointsUntilTheyFit) {
  constexpr int64_t kPoint = 1003;
  const PerLoop extents = {8, 256, 5, 5};
  const PerLoop whole = {kPoint, 8 * kPoint, 2048 * kPoint, 10240 * kPoint};
  const PerLoop columns[] = {
      {16384, 1, 256, 1280}, {6400, 25, 1, 5}, {6400, 25, 5, 1}};
  std::vector<Access> operands = {{nullptr, whole, kPoint, /*written=*/true}};
  for (const PerLoop& strides : columns)
    operands.push_back({nullptr, strides, 1, /*written=*/false});
  const auto scratch = std::make_unique<Scratch>();

  for (const Core core : kCores) {
    SetCoreForTest(core);
    const Tiling tiling(extents, operands, {kPoint, /*halos=*/false},
                        {*scratch, /*prefetch=*/true, /*far=*/true,
                         /*stream=*/true});
    int64_t bytes = kPoint;
    for (size_t i = 0; i < extents.size(); ++i) {
      const Cut& cut = tiling.cuts[i];
      EXPECT_EQ(cut.Start(cut.count - 1) + cut.Length(cut.count - 1),
                extents[i]);
      bytes *= std::max({cut.first, cut.middle, cut.last});
    }
    EXPECT_LE(bytes, kMaxBlockBytes);
  }
  SetCoreForTest(std::nullopt);
}

}  // namespace
}  // namespace restride::cpu
