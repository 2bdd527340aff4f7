// Counts calls of operator new, which it replaces, so it is a binary of its
// own.

#include <array>
#include <cstdlib>
#include <new>

#include "gtest/gtest.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/join.h"
#include "restride/shape/broadcast.h"

namespace {
int allocations = 0;
}  // namespace

// Out of line, or the compiler pairs malloc and free with new and delete, and
// warns.
[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void* operator new(size_t bytes,
                                     const std::nothrow_t&) noexcept {
  return operator new(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept {
  std::free(memory);
}

namespace restride {
namespace {

// The allocations of shapes, views and small ops at `rank`.
int AllocationsAtRank(int rank) {
  const ReferenceBackend on;
  std::array<float, 512> a = {};
  std::array<float, 512> b = {};
  const int before = allocations;
  const Shape shape = Dims(rank, 2);
  Dims reversed;
  for (int axis = rank - 1; axis >= 0; --axis) reversed.push_back(axis);
  const View from =
      ViewOf(a).Slice(0, {0, *shape.NumElements()}).Reshape(shape.dims());
  const View to = ViewOf(b).AsStrided(shape, *shape.RowMajorStrides());
  const View half = from.Diagonal().Unsqueeze(0).Flip(1);
  const bool ok = shape.Flatten({1, 3}).ok() && shape.SuffixProducts().ok() &&
                  InferAxisBroadcast(shape, {2, 2}, 1).ok() &&
                  Copy(on, from.Permute(reversed), to).ok() &&
                  Concat(on, {half, half}, 0, to.Permute(reversed)).ok() &&
                  Unstack(on, from, 0, {to.Select(0, 0), to.Select(0, 1)}).ok();
  const int count = allocations - before;
  EXPECT_TRUE(ok);
  return count;
}

TEST(Heap, IsNotUsedUpToRankEight) {
  EXPECT_EQ(AllocationsAtRank(8), 0);
  EXPECT_GT(AllocationsAtRank(9), 0);
}

}  // namespace
}  // namespace restride
