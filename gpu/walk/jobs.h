// Finds a block's job in a batch.

#ifndef RESTRIDE_GPU_WALK_JOBS_H_
#define RESTRIDE_GPU_WALK_JOBS_H_

#include <cstdint>

#include "restride/gpu/args/batch.h"
#include "restride/gpu/device.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// The last of `count` indices whose key is at most `value`, or else the first.
// The keys ascend.
template <typename KeyOf>
__device__ __forceinline__ uint32_t LastAtMost(uint32_t count, uint32_t value,
                                               KeyOf key_of) {
  uint32_t first = 0;
  RESTRIDE_NO_UNROLL
  while (count > 1) {
    const uint32_t half = count / 2;
    if (key_of(first + half) <= value) first += half;
    count -= half;
  }
  return first;
}

struct Assignment {
  Job job;
  // Among the job's blocks. In the last rounds it may be past their end.
  uint32_t block;
};

__device__ __forceinline__ Assignment FindJob(const BatchHeader& batch) {
  const Job* jobs = RecordAt<Job>(&batch, sizeof(BatchHeader));
  uint32_t round = batch.first_block + blockIdx.x;
  const uint32_t block = batch.round.TakeDigit(round);
  uint32_t share = batch.share.value;
  uint32_t index = batch.share.Quotient(block);
  if (share == 0) {
    index = LastAtMost(batch.jobs, block,
                       [&](uint32_t i) { return jobs[i].first_block; });
    share = batch.round.value;
    if (index + 1 < batch.jobs) share = jobs[index + 1].first_block;
    share -= jobs[index].first_block;
  }
  const Job job = jobs[index];
  return {job, round * share + block - job.first_block};
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_JOBS_H_
