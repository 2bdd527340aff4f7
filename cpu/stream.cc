#include "restride/cpu/stream.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "hwy/cache_control.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/stream.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using D = hn::CappedTag<uint8_t, kLineBytes>;
constexpr size_t kVectorBytes = hn::MaxLanes(D());

HWY_INLINE void StreamLine(uint8_t* to, const uint8_t* from) {
  hn::Vec<D> line[kLineBytes / kVectorBytes];
  HWY_UNROLL(4)
  for (size_t i = 0; i < kLineBytes; i += kVectorBytes)
    line[i / kVectorBytes] = hn::LoadU(D(), from + i);
  HWY_UNROLL(4)
  for (size_t i = 0; i < kLineBytes; i += kVectorBytes)
    hn::Stream(line[i / kVectorBytes], D(), to + i);
}

// What a Seam holds. Of `line`, the bytes before `at` are those of the run that
// ended there, and the others start at `from`.
#if HWY_MAX_BYTES == 64
// In a register: a load that straddles two recent stores waits for all the
// streamed ones before them.
class HeldLine {
 public:
  explicit HeldLine(const uint8_t* bytes) : held_(hn::LoadU(D(), bytes)) {}
  void Save(uint8_t* bytes) const { hn::StoreU(held_, D(), bytes); }
  void Hold(const uint8_t* from) { held_ = hn::LoadU(D(), from); }

  void StreamBoth(uint8_t* line, size_t at, const uint8_t* from) const {
    hn::Stream(Join(at, hn::LoadU(D(), from)), D(), line);
  }
  // A masked store fetches every line under its vector, masked or not, so it
  // has to start where the line does.
  void StoreBefore(uint8_t* line, size_t at) const {
    hn::BlendedStore(Join(at, held_), hn::FirstN(D(), at), D(), line);
  }
  void StoreAfter(uint8_t* line, size_t at, const uint8_t* from) const {
    hn::BlendedStore(Join(at, hn::LoadU(D(), from)),
                     hn::Not(hn::FirstN(D(), at)), D(), line);
  }

 private:
  hn::Vec<D> Join(size_t at, hn::Vec<D> next) const {
    const auto lanes = hn::Add(
        hn::Iota(D(), 0), hn::Set(D(), static_cast<uint8_t>(kLineBytes - at)));
    return hn::TwoTablesLookupLanes(D(), held_, next,
                                    hn::IndicesFromVec(D(), lanes));
  }

  hn::Vec<D> held_;
};
#else
// In memory, which is read in the blocks that it was written in.
class HeldLine {
 public:
  explicit HeldLine(const uint8_t* bytes) { Hold(bytes); }
  void Save(uint8_t* bytes) const { CopyLine(bytes, pair_); }
  void Hold(const uint8_t* from) { CopyLine(pair_, from); }

  void StreamBoth(uint8_t* line, size_t at, const uint8_t* from) {
    CopyLine(pair_ + kLineBytes, from);
    const hn::Full128<uint8_t> d;
    const size_t first = kLineBytes - at;
    const uint8_t* const blocks = pair_ + first / 16 * 16;
    const auto lanes = hn::IndicesFromVec(
        d,
        hn::Add(hn::Iota(d, 0), hn::Set(d, static_cast<uint8_t>(first % 16))));
    HWY_UNROLL(4)
    for (size_t i = 0; i < kLineBytes; i += 16) {
      hn::Stream(hn::TwoTablesLookupLanes(d, hn::Load(d, blocks + i),
                                          hn::Load(d, blocks + i + 16), lanes),
                 d, line + i);
    }
  }
  void StoreBefore(uint8_t* line, size_t at) const {
    std::memcpy(line, pair_ + kLineBytes - at, at);
  }
  static void StoreAfter(uint8_t* line, size_t at, const uint8_t* from) {
    std::memcpy(line + at, from, kLineBytes - at);
  }

 private:
  static void CopyLine(uint8_t* to, const uint8_t* from) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kLineBytes; i += kVectorBytes)
      hn::StoreU(hn::LoadU(D(), from + i), D(), to + i);
  }

  alignas(kLineBytes) uint8_t pair_[2 * kLineBytes];
};
#endif

// The line that `address` is in, and how far into it.
HWY_INLINE std::pair<uint8_t*, size_t> Split(const uint8_t* address) {
  const auto bits = reinterpret_cast<uintptr_t>(address);
  return {reinterpret_cast<uint8_t*>(bits - bits % kLineBytes),
          bits % kLineBytes};
}

void Stream(std::byte* to, const std::byte* from, const StreamedRuns& runs,
            Seam& seam, Fetches& fetches) {
  // Copies, which the stores through byte pointers cannot alias.
  const int64_t own = runs.own;
  const int64_t length = runs.length;
  const bool leads = runs.leads;
  int64_t work_left = fetches.work_left();
  uint8_t* held_end = seam.end;
  HeldLine held(seam.line);

  const int64_t stop = std::min(own, length - kLineBytes + 1);
  for (const Offsets at : runs.offsets) {
    auto* const out = reinterpret_cast<uint8_t*>(to + at.to);
    const auto* const in = reinterpret_cast<const uint8_t*>(from + at.from);
    if (const auto [line, into] = Split(out); into > 0 && leads) {
      if (out == held_end) {
        held.StreamBoth(line, into, in);
        held_end = nullptr;
        work_left -= Fetches::kStreamedWork;
      } else {
        held.StoreAfter(line, into, in);
      }
    }
    int64_t i = -reinterpret_cast<uintptr_t>(out) % kLineBytes;
    for (; i < stop; i += kLineBytes) {
      work_left -= Fetches::kStreamedWork;
      if (HWY_UNLIKELY(work_left < 0)) {
        fetches.TakeStreamedTurn();
        work_left += Fetches::kWorkPerTurn;
      }
      StreamLine(out + i, in + i);
    }
    if (i < own) {
      if (const auto [line, into] = Split(held_end); into > 0)
        held.StoreBefore(line, into);
      held.Hold(in + length - kLineBytes);
      held_end = out + length;
    }
  }

  fetches.work_left() = work_left;
  seam.end = held_end;
  held.Save(seam.line);
}

StreamFn FindStreamImpl() { return &Stream; }

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(FindStreamImpl);

StreamFn FindStream() { return HWY_DYNAMIC_DISPATCH(FindStreamImpl)(); }

Seam::~Seam() {
  const size_t held = reinterpret_cast<uintptr_t>(end) % kLineBytes;
  if (held > 0) std::memcpy(end - held, line + kLineBytes - held, held);
}

void FinishStreaming() { hwy::FlushStream(); }

}  // namespace restride::cpu
#endif  // HWY_ONCE
