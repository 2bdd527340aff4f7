#include "restride/cpu/expand.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/elementwise.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// The dense rows to aim for: a whole block, or enough for a fast copy, or else
// none, which still saves a cast its repeats.
constexpr int64_t kRowBytes[] = {8 << 10, 256, 0};

// How often a task has to read the copy for it to pay.
constexpr int64_t kLeastReuse = 3;

// Makes source `s`, by `operation`, dense over inner loops of at least `row`
// bytes. The outer loops along which it repeats stay as they are. Returns the
// bytes taken of `room`: none if it has no gain or does not fit.
template <int N>
int64_t Expand(plan::Nest<N>& nest, int s, const Operation& operation,
               int64_t row, absl::Span<std::byte> room, Scratch& scratch) {
  plan::Nest<1> copy;
  int64_t strides[plan::kMaxAxes];
  int64_t bytes = operation.to_width;
  bool dense = operation.copies();
  for (int i = 0; i < nest.rank; ++i) {
    const plan::Axis<N>& axis = nest.axes[i];
    const bool inner = bytes < row;
    dense = dense && (!inner || axis.from[s] == bytes);
    strides[i] = inner || axis.from[s] != 0 ? bytes : 0;
    if (strides[i] == 0) continue;
    copy.Push({axis.extent, bytes, {axis.from[s]}});
    bytes *= axis.extent;
    if (bytes > static_cast<int64_t>(room.size())) return 0;
  }
  if (dense || bytes > static_cast<int64_t>(room.size())) return 0;

  plan::MergeNeighbours(copy);
  copy.to = room.data();
  copy.from[0] = nest.from[s];
  RunElementwise(copy, operation, Worker{scratch}, Share());
  nest.from[s] = room.data();
  for (int i = 0; i < nest.rank; ++i) nest.axes[i].from[s] = strides[i];
  plan::MergeNeighbours(nest);
  return bytes;
}

}  // namespace

template <int N>
void ExpandSources(plan::Nest<N>& nest, Operation& operation,
                   const Worker& worker) {
  Scratch& scratch = worker.scratch;
  const Operation once =
      N == 1 ? operation : Operation::Copy(operation.from_width);
  const int64_t width = once.to_width;
  const int64_t most = nest.NumElements() / worker.tasks / kLeastReuse * width;
  absl::Span<std::byte> room = absl::MakeSpan(scratch.room);
  for (int s = 0; s < N; ++s) {
    // Arithmetic repeats an element at no cost: along each row of results in
    // cache, and along a whole block of streamed ones.
    int64_t still = width;
    for (int i = 0; i < nest.rank && nest.axes[i].from[s] == 0; ++i)
      still *= nest.axes[i].extent;
    if (N == 2 && still >= kRowBytes[worker.stream ? 0 : 1]) continue;
    for (const int64_t row : kRowBytes) {
      const int64_t taken =
          Expand(nest, s, once, row, room.subspan(0, most), scratch);
      room.remove_prefix(CeilDiv(taken, kLineBytes) * kLineBytes);
      if (taken == 0) continue;
      if (N == 1) operation = Operation::Copy(width);
      break;
    }
  }
}

template void ExpandSources(plan::Nest<1>&, Operation&, const Worker&);
template void ExpandSources(plan::Nest<2>&, Operation&, const Worker&);

}  // namespace restride::cpu
