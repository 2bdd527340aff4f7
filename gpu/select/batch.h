// Collects jobs for one kernel, and packs them into its arguments.

#ifndef RESTRIDE_GPU_SELECT_BATCH_H_
#define RESTRIDE_GPU_SELECT_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/kernel.h"

namespace restride::gpu {

// Takes each launch as it is selected.
using LaunchSink = absl::FunctionRef<absl::Status(const Launch&)>;

// Records of args/, one after another.
class Records {
 public:
  size_t bytes() const { return words_.size() * sizeof(uint64_t); }
  const void* data() const { return words_.data(); }
  bool operator==(const Records& other) const { return words_ == other.words_; }
  void Clear() { words_.erase(words_.begin(), words_.end()); }

  // Each of these returns the offset of the new bytes.
  size_t Reserve(size_t bytes) {
    const size_t offset = this->bytes();
    words_.resize(words_.size() + bytes / sizeof(uint64_t));
    return offset;
  }
  size_t Append(const void* data, size_t bytes) {
    const size_t offset = Reserve(bytes);
    std::memcpy(At(offset), data, bytes);
    return offset;
  }
  template <typename Record>
  size_t Append(const Record& record) {
    static_assert(sizeof(Record) % sizeof(uint64_t) == 0);
    return Append(&record, sizeof(Record));
  }

  template <typename Record>
  void Write(size_t offset, const Record& record) {
    std::memcpy(At(offset), &record, sizeof(Record));
  }

 private:
  void* At(size_t offset) { return words_.data() + offset / sizeof(uint64_t); }

  absl::InlinedVector<uint64_t, 48> words_;
};

// How to run one layout, from any pair of addresses that are aligned alike.
struct JobPlan {
  Family family = Family::kRows;
  int kernel = 0;  // Counting the family's table without its tiers.
  // A kernel that can run this job too, and does so in mixed company.
  int general_kernel = 0;
  uint32_t blocks = 0;
  uint32_t threads = 0;
  uint32_t shared_bytes = 0;
  Records records;

  // Where a batch last put the records, so that its next job can share them.
  int64_t batch_id = -1;
  uint32_t offset_in_batch = 0;
};

// Blocks have a multiple of this many threads.
inline constexpr int kWavefront = 64;

// Leaves room below 2^31 for the blocks that rounds add.
inline constexpr int64_t kMaxBatchBlocks = int64_t{1} << 30;

// The most bytes of records that a batch of one job can have.
size_t MaxPlanBytes(const Limits& limits);

class Batch {
 public:
  // A batch for jobs like `plan`. No other batch of the call has this `id`.
  Batch(const JobPlan& plan, int64_t id, const Limits& limits);

  bool IsFor(const JobPlan& plan) const {
    return plan.family == family_ && plan.general_kernel == general_kernel_;
  }
  bool HasRoomFor(const JobPlan& plan) const;
  void Add(JobPlan& plan, Address from, Address to);

  // One launch, unless the grid is too large for that.
  absl::Status Submit(int round_blocks, LaunchSink sink);

 private:
  size_t bytes() const;
  // Turns the jobs' block counts into first blocks, and returns the rounds.
  int64_t DealRounds(int round_blocks, BatchHeader& header);
  template <size_t kBytes>
  absl::Status SubmitAs(KernelId kernel, int round_blocks, LaunchSink sink);

  const Limits* limits_;
  int64_t id_;
  Family family_;
  int kernel_;
  int general_kernel_;
  size_t capacity_;
  uint32_t threads_ = 0;
  uint32_t shared_bytes_ = 0;
  int64_t blocks_ = 0;
  // Until Submit, first_block is the job's count of blocks and `plan` an offset
  // in plans_.
  absl::InlinedVector<Job, 8> jobs_;
  Records plans_;
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_BATCH_H_
