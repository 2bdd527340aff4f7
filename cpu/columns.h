// A gather or scatter within short rows, such as a choice of channels. Every
// row has the same indices, so they are compiled into byte shuffles.

#ifndef RESTRIDE_CPU_COLUMNS_H_
#define RESTRIDE_CPU_COLUMNS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

// Moves a share of the canonical `rows`: in each, a run of `run` bytes at each
// offset of the list, in order. It may change the list, but not its length.
// Returns false, having moved nothing, if that would be no faster than a run at
// a time. The answer does not depend on the share.
bool ShuffleColumns(plan::Nest<1> rows, int64_t run, absl::Span<Offsets> list,
                    const Worker& worker, Share share);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_COLUMNS_H_
