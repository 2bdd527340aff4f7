// The loop of a row function: loads and stores at any alignment, and rows of
// any length. Compiled once for each SIMD target.

#if defined(RESTRIDE_CPU_MAP_ROW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RESTRIDE_CPU_MAP_ROW_INL_H_
#undef RESTRIDE_CPU_MAP_ROW_INL_H_
#else
#define RESTRIDE_CPU_MAP_ROW_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "hwy/highway.h"
#include "restride/cpu/rows.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using VectorOfBytes = hn::ScalableTag<uint8_t>;
inline constexpr size_t kVectorBytes = hn::MaxLanes(VectorOfBytes());

// For a lambda within a row's loop, which GCC might otherwise call.
#define RESTRIDE_INLINED HWY_ATTR __attribute__((always_inline))

// Without masked accesses a partial vector is a tree of branches, which all the
// kernels share.
#undef RESTRIDE_PARTIAL_ACCESS
#if HWY_MEM_OPS_MIGHT_FAULT
#define RESTRIDE_PARTIAL_ACCESS HWY_NOINLINE
#else
#define RESTRIDE_PARTIAL_ACCESS HWY_INLINE
#endif

// As many of the bytes from `skipped` to `size` as a vector holds.
template <class Bytes>
RESTRIDE_PARTIAL_ACCESS hn::Vec<Bytes> LoadSomeBytes(const std::byte* from,
                                                     size_t skipped,
                                                     size_t size) {
  skipped = std::min(skipped, size);
  // In every type, a number that is neither zero nor slow to compute with.
  const auto padding = hn::Set(Bytes(), 0x3C);
  return hn::LoadNOr(padding, Bytes(),
                     reinterpret_cast<const uint8_t*>(from + skipped),
                     size - skipped);
}

template <class Bytes>
RESTRIDE_PARTIAL_ACCESS void StoreFirstBytes(hn::Vec<Bytes> v, std::byte* to,
                                             size_t size) {
  hn::StoreN(v, Bytes(), reinterpret_cast<uint8_t*>(to), size);
}

// The elements of a source that make one vector of results. A call gives the
// lanes of `d` from element `first` on.
struct Loader {
  template <class D>
  HWY_INLINE hn::Vec<D> operator()(D d, size_t first) const {
    return hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, D>(),
                                    reinterpret_cast<const uint8_t*>(at) +
                                        first * sizeof(hn::TFromD<D>)));
  }
  const std::byte* at;
};

// The same for a row that ends sooner.
struct ShortLoader {
  template <class D>
  HWY_INLINE hn::Vec<D> operator()(D d, size_t first) const {
    return hn::BitCast(d, LoadSomeBytes<hn::Repartition<uint8_t, D>>(
                              at, first * sizeof(hn::TFromD<D>), size));
  }
  const std::byte* at;
  size_t size;
};

// A source of a row. It moves on at each step, or else not at all.
struct RowSource {
  const std::byte* at;
  bool moves = true;
};

inline constexpr size_t kVectorsWorthUnrolling = 16;

// Sets a row of `length` elements of kOut bytes from sources' of kIn. `map`
// takes a loader for each source, and returns a whole vector of results.
template <size_t kIn, size_t kOut, class Map, class... Sources>
HWY_INLINE void MapRow(const Map& map, std::byte* to, size_t length,
                       Stores stores, Sources... sources) {
  constexpr size_t kLanes = kVectorBytes / kOut;
  const VectorOfBytes bytes;
  if (length < kLanes) {
    return StoreFirstBytes<VectorOfBytes>(
        hn::BitCast(bytes, map(ShortLoader{sources.at, length * kIn}...)), to,
        length * kOut);
  }
  const auto results = [&](size_t first) RESTRIDE_INLINED {
    return hn::BitCast(
        bytes, map(Loader{sources.at + (sources.moves ? first * kIn : 0)}...));
  };
  const size_t back = length - kLanes;
  auto* out = reinterpret_cast<uint8_t*>(to);
  uint8_t* const end = out + back * kOut;
  const auto advance = [&](ptrdiff_t by) RESTRIDE_INLINED {
    ((sources.at += (sources.moves ? by : 0) * ptrdiff_t{kIn}), ...);
    out += by * ptrdiff_t{kOut};
  };
  const auto step = [&](Stores how) RESTRIDE_INLINED {
    const auto vector = results(0);
    if (how == Stores::kStreamed) {
      hn::Stream(vector, bytes, out);
    } else {
      hn::StoreU(vector, bytes, out);
    }
    advance(kLanes);
  };

  // The last vector may overlap the one before it.
  if constexpr (kIn > kOut) {
    // A step is long, so there is one copy of it.
    for (;;) {
      const bool last = out == end;
      step(stores);
      if (last) return;
      if (out > end) advance(-static_cast<ptrdiff_t>(-length % kLanes));
    }
  } else {
    // It is computed first, since the row may be one of the sources.
    const bool overlaps = length % kLanes != 0;
    const auto last = overlaps ? results(back) : hn::Zero(bytes);
    // In cache, a long row is held up by its loop's own instructions.
    if (length >= kVectorsWorthUnrolling * kLanes &&
        stores == Stores::kCached) {
      for (size_t pairs = back / (2 * kLanes); pairs > 0; --pairs) {
        step(Stores::kCached);
        step(Stores::kCached);
      }
    }
    do step(stores);
    while (out <= end);
    if (overlaps) hn::StoreU(last, bytes, end);
  }
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // RESTRIDE_CPU_MAP_ROW_INL_H_
