#include "restride/cpu/walk.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "restride/cpu/cache_sets.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/tiling.h"

namespace restride::cpu {
namespace {

// So many lines in one set of L1 do better there, though some are evicted, than
// by a prefetch into L2.
constexpr int64_t kMaxLinesInASet = 4 * kL1Ways;

// A range of blocks, counted through all places of a batch.
class BlockSequence {
 public:
  BlockSequence(const Tiling& tiling, absl::Span<const Access> operands,
                const Batch& batch, Range range, MakeProgram make_program)
      : tiling_(tiling),
        operands_(operands),
        batch_(batch),
        make_program_(make_program),
        blocks_(range.size()),
        remaining_(range.size()),
        digits_(tiling.order.size()),
        at_(operands.size()),
        steps_(operands.size()) {
    int64_t first = range.begin;
    uint64_t weight = 1;
    for (size_t k = 0; k < digits_.size(); ++k) {
      const int loop = tiling.order[k];
      const Cut& cut = tiling.cuts[loop];
      Digit& digit = digits_[k] = {cut, loop, first % cut.count};
      first /= cut.count;
      if (cut.first != cut.middle || loop == tiling.halo_loop)
        digit.first_key = std::exchange(weight, 2 * weight);
      if (cut.last != cut.middle || loop == tiling.halo_loop)
        digit.last_key = std::exchange(weight, 2 * weight);
      key_ += digit.Key();
    }
    place_ = first;
    if (digits_.empty()) return;
    for (size_t i = 0; i < operands.size(); ++i)
      steps_[i] = digits_[0].cut.middle * operands[i].strides[digits_[0].loop];
  }

  // The next block's program and addresses, or null after the last.
  BlockProgram* Next(std::byte** at) {
    if (plain_steps_ > 0) {
      --plain_steps_;
      for (size_t i = 0; i < at_.size(); ++i) at[i] = at_[i] += steps_[i];
      return program_;
    }
    if (remaining_ == 0 || !((program_ != nullptr && Advance()) || Enter()))
      return nullptr;
    --remaining_;
    if (program_ == nullptr || key_ != program_key_) program_ = FindProgram();
    program_key_ = key_;
    // Not memmove: a load that spans two recent stores waits for all before.
    for (size_t i = 0; i < at_.size(); ++i)
      at[i] = *static_cast<std::byte* volatile*>(&at_[i]);

    if (digits_.empty()) return program_;
    Digit& inner = digits_[0];
    if (inner.index > 0 || inner.first_key == 0) {
      const int64_t last = inner.cut.count - (inner.last_key == 0 ? 1 : 2);
      plain_steps_ = std::clamp<int64_t>(last - inner.index, 0, remaining_);
      inner.index += plain_steps_;
      remaining_ -= plain_steps_;
    }
    return program_;
  }

 private:
  // A loop that has several blocks. Blocks with the same sum of keys have the
  // same program.
  struct Digit {
    uint64_t Key() const {
      return index == 0 ? first_key : index == cut.count - 1 ? last_key : 0;
    }

    Cut cut;
    int loop;
    int64_t index;
    uint64_t first_key = 0;
    uint64_t last_key = 0;
  };

  void Move(int loop, int64_t iterations) {
    for (size_t i = 0; i < at_.size(); ++i)
      at_[i] += iterations * operands_[i].strides[loop];
  }

  // To the next block of this place, or else to the start of the next place.
  bool Advance() {
    for (Digit& digit : digits_) {
      const int64_t start = digit.cut.Start(digit.index);
      key_ -= digit.Key();
      if (++digit.index == digit.cut.count) digit.index = 0;
      key_ += digit.Key();
      Move(digit.loop, digit.cut.Start(digit.index) - start);
      if (digit.index > 0) return true;
    }
    ++place_;
    return false;
  }

  // Finds the addresses of the block, in this place or the next that is there.
  bool Enter() {
    while (!batch_.locate(place_, absl::MakeSpan(at_))) {
      int64_t left_out = 1;
      int64_t weight = 1;
      key_ = 0;
      for (Digit& digit : digits_) {
        left_out += (digit.cut.count - 1 - digit.index) * weight;
        weight *= digit.cut.count;
        digit.index = 0;
        key_ += digit.first_key;
      }
      ++place_;
      remaining_ = std::max<int64_t>(0, remaining_ - left_out);
      if (remaining_ == 0) return false;
    }
    for (const Digit& digit : digits_) {
      if (digit.index > 0) Move(digit.loop, digit.cut.Start(digit.index));
    }
    return true;
  }

  BlockProgram* FindProgram() {
    for (const auto& [key, program] : programs_) {
      if (key == key_) return program.get();
    }
    BlockShape shape = {{}, digits_.empty() ? -1 : digits_[0].loop, blocks_};
    for (const Cut& cut : tiling_.cuts) shape.lengths.push_back(cut.first);
    for (const Digit& digit : digits_) {
      int64_t& length = shape.lengths[digit.loop];
      length = digit.cut.Length(digit.index);
      if (digit.Key() != 0) shape.uses = CeilDiv(shape.uses, digit.cut.count);
      if (digit.loop != tiling_.halo_loop) continue;
      shape.overlap.follows = digit.index > 0;
      if (digit.index == digit.cut.count - 1) continue;
      length += tiling_.halo;
      shape.overlap.halo_bytes =
          tiling_.halo * operands_[0].strides[digit.loop];
    }
    programs_.emplace_back(key_, make_program_(shape));
    return programs_.back().second.get();
  }

  const Tiling& tiling_;
  const absl::Span<const Access> operands_;
  const Batch& batch_;
  const MakeProgram make_program_;
  const int64_t blocks_;

  // The blocks to come: first those that only move by `steps_`, then the rest.
  int64_t plain_steps_ = 0;
  int64_t remaining_;

  int64_t place_;
  absl::FixedArray<Digit, 8> digits_;  // In the order of the walk.
  absl::FixedArray<std::byte*> at_;
  absl::FixedArray<int64_t> steps_;
  uint64_t key_ = 0;

  BlockProgram* program_ = nullptr;
  uint64_t program_key_ = 0;
  absl::InlinedVector<std::pair<uint64_t, std::unique_ptr<BlockProgram>>, 4>
      programs_;
};

// Lists the lines of a block, but not those of an operand that is where it was
// in the `last` block.
void ListLines(const BlockProgram& program, std::byte* const* at,
               std::byte** last, const Tiling& tiling, Fetch* room,
               Fetches& fetches) {
  Fetch* end = room;
  int64_t count = 0;
  for (const auto [operand, lines, crowded] : program.lines()) {
    std::byte* const address = at[operand];
    if (address == std::exchange(last[operand], address) ||
        (lines->if_misaligned &&
         reinterpret_cast<uintptr_t>(address) % kLineBytes == 0))
      continue;
    const std::vector<int64_t>& offsets = lines->offsets;
    *end++ = {address, offsets.data(), offsets.data() + offsets.size(),
              crowded ? Level::kL2 : tiling.fetch_into};
    count += static_cast<int64_t>(offsets.size());
  }
  fetches.Start(room, end, count, tiling.free_fetches);
}

}  // namespace

void BlockProgram::Prefetch(size_t operand, const BlockLines& lines) {
  if (lines.offsets.empty()) return;
  SetCounts sets;
  for (const int64_t offset : lines.offsets) sets.Add(offset);
  lines_.push_back({operand, &lines, sets.most() > kMaxLinesInASet});
}

void Walk(const PerLoop& extents, absl::Span<const Access> operands,
          const BlockGoals& goals, const Batch& batch, const Worker& worker,
          Share share, MakeProgram make_program) {
  const Tiling tiling(extents, operands, goals, worker);
  BlockSequence blocks(tiling, operands, batch,
                       share.Of(batch.count * tiling.NumBlocks()),
                       make_program);
  const size_t n = operands.size();
  Fetches fetches;
  if (!worker.prefetch) {
    absl::FixedArray<std::byte*> at(n);
    while (BlockProgram* const program = blocks.Next(at.data()))
      program->Run(absl::MakeSpan(at), fetches);
    fetches.backlog().Drain(fetches);
    return;
  }

  // A block enters the ring when it is prefetched, and is run when it leaves.
  const size_t slots = tiling.lookahead + 1;
  absl::FixedArray<BlockProgram*, 32> programs(slots, nullptr);
  absl::FixedArray<std::byte*, 64> addresses(slots * n, nullptr);
  absl::FixedArray<std::byte*> last(n, nullptr);
  absl::FixedArray<Fetch> room(n);
  for (size_t slot = 0, waiting = 0;;) {
    const size_t oldest = slot + 1 == slots ? 0 : slot + 1;
    programs[slot] = blocks.Next(&addresses[slot * n]);
    if (programs[slot] != nullptr) {
      ListLines(*programs[slot], &addresses[slot * n], last.data(), tiling,
                room.data(), fetches);
      ++waiting;
    }
    if (waiting == 0) return fetches.backlog().Drain(fetches);
    if (programs[oldest] != nullptr) {
      programs[oldest]->Run(Addresses(&addresses[oldest * n], n), fetches);
      --waiting;
    }
    fetches.Finish();
    slot = oldest;
  }
}

void Walk(const PerLoop& extents, absl::Span<const Access> operands,
          const BlockGoals& goals, const Worker& worker, Share share,
          MakeProgram make_program) {
  const auto locate = [&](int64_t, Addresses at) {
    for (size_t i = 0; i < at.size(); ++i)
      at[i] = const_cast<std::byte*>(operands[i].address);
    return true;
  };
  Walk(extents, operands, goals, {1, locate}, worker, share, make_program);
}

}  // namespace restride::cpu
