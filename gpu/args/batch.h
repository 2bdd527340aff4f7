// The arguments of every copy kernel: a batch of jobs, passed by value.
//
//   BatchHeader | Job, Job, ... | plan, plan, ...
//
// A job is a pair of addresses and a plan, which jobs of one layout share. What
// a plan holds is the family's business, and its size depends on the rank.

#ifndef RESTRIDE_GPU_ARGS_BATCH_H_
#define RESTRIDE_GPU_ARGS_BATCH_H_

#include <cstddef>
#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/kernel.h"

namespace restride::gpu {

// The record that starts `offset` bytes after another.
template <typename Record>
RESTRIDE_HOST_DEVICE const Record* RecordAt(const void* base, uint32_t offset) {
  return reinterpret_cast<const Record*>(static_cast<const char*>(base) +
                                         offset);
}

struct Job {
  Address from;
  Address to;
  uint32_t first_block;  // Within a round.
  uint32_t plan;         // Bytes from the header.
};

// Blocks are dealt out in rounds, and each round gives every job the same share
// of its blocks. Operands that interleave in memory, as the pieces of a concat
// do, so advance together and meet in the L2 cache.
struct alignas(8) BatchHeader {
  uint32_t first_block;  // Of this launch, where a batch takes several.
  uint32_t jobs;
  Divisor round;  // Blocks in a round.
  Divisor share;  // Blocks of each job in a round; 0 if the jobs differ.
};

// A launch copies its whole parameter, so a kernel is compiled for several
// sizes of it and small calls stay cheap.
inline constexpr size_t kSmallBatch = 512;
inline constexpr size_t kPortableBatch = kPortableArgumentBytes;
inline constexpr size_t kLargeBatch = kLargeArgumentBytes / 8 * 8;

template <size_t kBytes>
struct BatchArgs {
  BatchHeader header;
  unsigned char records[kBytes - sizeof(BatchHeader)];
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_ARGS_BATCH_H_
