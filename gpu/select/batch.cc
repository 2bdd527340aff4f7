#include "restride/gpu/select/batch.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/map.h"
#include "restride/gpu/args/variants.h"
#include "restride/gpu/kernel.h"
#include "restride/shape/status.h"

namespace restride::gpu {
namespace {

// Rounding up a job's share idles less than one block a round, so this many
// blocks a job keep the idle ones few.
constexpr int kLeastMeanShare = 16;

absl::Span<const size_t> TiersOf(Family family) {
  if (family == Family::kRows) return kRowTiers;
  if (family == Family::kTiles) return kTileTiers;
  if (family == Family::kFill) return kFillTiers;
  if (family == Family::kMapElements) return kMapElementTiers;
  return kMapVectorTiers;
}

size_t Capacity(Family family, const Limits& limits) {
  const size_t largest = TiersOf(family).back();
  return largest <= limits.max_argument_bytes ? largest : kPortableBatch;
}

}  // namespace

size_t MaxPlanBytes(const Limits& limits) {
  return Capacity(Family::kTiles, limits) - sizeof(BatchHeader) - sizeof(Job);
}

Batch::Batch(const JobPlan& plan, int64_t id, const Limits& limits)
    : limits_(&limits),
      id_(id),
      family_(plan.family),
      kernel_(plan.kernel),
      general_kernel_(plan.general_kernel),
      capacity_(Capacity(plan.family, limits)) {}

size_t Batch::bytes() const {
  return sizeof(BatchHeader) + jobs_.size() * sizeof(Job) + plans_.bytes();
}

bool Batch::HasRoomFor(const JobPlan& plan) const {
  const size_t added =
      sizeof(Job) + (plan.batch_id == id_ ? 0 : plan.records.bytes());
  return bytes() + added <= capacity_ &&
         blocks_ + plan.blocks <= kMaxBatchBlocks;
}

void Batch::Add(JobPlan& plan, Address from, Address to) {
  if (plan.batch_id != id_) {
    plan.batch_id = id_;
    plan.offset_in_batch =
        plans_.Append(plan.records.data(), plan.records.bytes());
  }
  jobs_.push_back({from, to, plan.blocks, plan.offset_in_batch});
  if (plan.kernel != kernel_) kernel_ = general_kernel_;
  threads_ = std::max(threads_, plan.threads);
  shared_bytes_ = std::max(shared_bytes_, plan.shared_bytes);
  blocks_ += plan.blocks;
}

int64_t Batch::DealRounds(int round_blocks, BatchHeader& header) {
  const auto jobs = static_cast<int64_t>(jobs_.size());
  const int64_t least = std::max<int64_t>(round_blocks, kLeastMeanShare * jobs);
  const int64_t most_rounds =
      jobs == 1 || blocks_ < least ? 1 : blocks_ / least;
  int64_t rounds = 1;
  uint32_t dealt = 0;
  uint32_t common_share = 0;
  for (Job& job : jobs_) {
    uint32_t share = job.first_block;
    if (most_rounds > 1) {
      share = CeilDiv(job.first_block, most_rounds);
      rounds = std::max(rounds, CeilDiv(job.first_block, share));
    }
    common_share = dealt == 0 || share == common_share ? share : 0;
    job.first_block = dealt;
    dealt += share;
  }
  header.round = Divisor::By(dealt);
  header.share = common_share == 0 ? Divisor{} : Divisor::By(common_share);
  return rounds;
}

// Not inlined, so that a small call does not set up the stack of a large one.
template <size_t kBytes>
ABSL_ATTRIBUTE_NOINLINE absl::Status Batch::SubmitAs(KernelId kernel,
                                                     int round_blocks,
                                                     LaunchSink sink) {
  BatchArgs<kBytes> args;
  args.header.jobs = jobs_.size();
  const int64_t rounds = DealRounds(round_blocks, args.header);
  const size_t job_bytes = jobs_.size() * sizeof(Job);
  for (Job& job : jobs_) job.plan += sizeof(BatchHeader) + job_bytes;
  std::memcpy(args.records, jobs_.data(), job_bytes);
  std::memcpy(args.records + job_bytes, plans_.data(), plans_.bytes());

  const int64_t blocks = rounds * args.header.round.value;
  const int64_t most = limits_->MaxBlocks(threads_);
  for (int64_t first = 0; first < blocks; first += most) {
    args.header.first_block = first;
    RESTRIDE_RETURN_IF_ERROR(
        sink(MakeLaunch(kernel, std::min(most, blocks - first), threads_,
                        shared_bytes_, args)));
  }
  return absl::OkStatus();
}

absl::Status Batch::Submit(int round_blocks, LaunchSink sink) {
  const absl::Span<const size_t> tiers = TiersOf(family_);
  int tier = 0;
  while (tiers[tier] < bytes()) ++tier;
  const KernelId kernel = {family_,
                           kernel_ * static_cast<int>(tiers.size()) + tier};
  switch (tiers[tier]) {
    case kSmallBatch:
      return SubmitAs<kSmallBatch>(kernel, round_blocks, sink);
    case kPortableBatch:
      return SubmitAs<kPortableBatch>(kernel, round_blocks, sink);
    default:
      return SubmitAs<kLargeBatch>(kernel, round_blocks, sink);
  }
}

}  // namespace restride::gpu
