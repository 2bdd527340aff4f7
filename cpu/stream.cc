#include "restride/cpu/stream.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "hwy/cache_control.h"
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
  HWY_UNROLL(4)
  for (size_t i = 0; i < kLineBytes; i += kVectorBytes)
    hn::Stream(hn::LoadU(D(), from + i), D(), to + i);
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
class HeldLine {
 public:
  explicit HeldLine(const uint8_t* bytes) { Hold(bytes); }
  void Save(uint8_t* bytes) const { std::memcpy(bytes, pair_, kLineBytes); }
  void Hold(const uint8_t* from) { std::memcpy(pair_, from, kLineBytes); }

  void StreamBoth(uint8_t* line, size_t at, const uint8_t* from) {
    std::memcpy(pair_ + kLineBytes, from, kLineBytes);
    StreamLine(line, pair_ + kLineBytes - at);
  }
  void StoreBefore(uint8_t* line, size_t at) const {
    std::memcpy(line, pair_ + kLineBytes - at, at);
  }
  static void StoreAfter(uint8_t* line, size_t at, const uint8_t* from) {
    std::memcpy(line + at, from, kLineBytes - at);
  }

 private:
  uint8_t pair_[2 * kLineBytes];
};
#endif

// The line that `address` is in, and how far into it.
HWY_INLINE std::pair<uint8_t*, size_t> Split(const uint8_t* address) {
  const auto bits = reinterpret_cast<uintptr_t>(address);
  return {reinterpret_cast<uint8_t*>(bits - bits % kLineBytes),
          bits % kLineBytes};
}

// Streams lines, and reports them in batches. While the streamed stores fill
// the core's queue any other store stalls it, so the count stays in a register.
class LineStreamer {
 public:
  explicit LineStreamer(Fetches& fetches) : fetches_(fetches) {}
  ~LineStreamer() { fetches_.Pace(unreported_ * kStreamWork); }

  HWY_INLINE void Stream(uint8_t* to, const uint8_t* from, int64_t lines) {
    const auto stream = [&](int64_t i) HWY_ATTR {
      StreamLine(to + i * kLineBytes, from + i * kLineBytes);
    };
    if (lines % 2 != 0) stream(0);
    for (int64_t i = lines % 2; i < lines; i += 2) {
      stream(i);
      stream(i + 1);
      unreported_ += 2;
      if (HWY_UNLIKELY(unreported_ >= Fetches::kLinesPerReport))
        fetches_.Pace(std::exchange(unreported_, 0) * kStreamWork);
    }
  }

 private:
  Fetches& fetches_;
  int64_t unreported_ = 0;
};

// For runs that each write the same number of whole lines, and nothing else.
HWY_NOINLINE HWY_FLATTEN void StreamWholeLines(std::byte* to,
                                               const std::byte* from,
                                               const StreamedRuns& runs,
                                               Fetches& fetches) {
  const int64_t lines = runs.own / kLineBytes;
  LineStreamer streamer(fetches);
  for (const Offsets at : runs.offsets) {
    const size_t skip = -reinterpret_cast<uintptr_t>(to + at.to) % kLineBytes;
    streamer.Stream(reinterpret_cast<uint8_t*>(to + at.to + skip),
                    reinterpret_cast<const uint8_t*>(from + at.from + skip),
                    lines);
  }
}

HWY_FLATTEN void Stream(std::byte* to, const std::byte* from,
                        const StreamedRuns& runs, Seam& seam,
                        Fetches& fetches) {
  if (runs.own % kLineBytes == 0 &&
      ((runs.aligned && reinterpret_cast<uintptr_t>(to) % kLineBytes == 0) ||
       (!runs.leads && runs.length >= runs.own + kLineBytes)))
    return StreamWholeLines(to, from, runs, fetches);

  // Copies, which the stores through byte pointers cannot alias.
  const int64_t own = runs.own;
  const int64_t length = runs.length;
  const bool leads = runs.leads;
  uint8_t* held_end = seam.end;
  HeldLine held(seam.line);
  LineStreamer streamer(fetches);

  const int64_t stop = std::min(own, length - kLineBytes + 1);
  for (const Offsets at : runs.offsets) {
    auto* const out = reinterpret_cast<uint8_t*>(to + at.to);
    const auto* const in = reinterpret_cast<const uint8_t*>(from + at.from);
    if (const auto [line, into] = Split(out); into > 0 && leads) {
      if (out == held_end) {
        held.StreamBoth(line, into, in);
        held_end = nullptr;
      } else {
        held.StoreAfter(line, into, in);
      }
    }
    int64_t i = -reinterpret_cast<uintptr_t>(out) % kLineBytes;
    const int64_t lines = (stop - i + kLineBytes - 1) / kLineBytes;
    streamer.Stream(out + i, in + i, lines);
    i += lines * kLineBytes;
    if (i < own) {
      if (const auto [line, into] = Split(held_end); into > 0)
        held.StoreBefore(line, into);
      held.Hold(in + length - kLineBytes);
      held_end = out + length;
    }
  }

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
