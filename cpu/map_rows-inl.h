// The loop of a row function: loads and stores at any alignment, and rows of
// any length. Compiled once for each SIMD target.

#if defined(RESTRIDE_CPU_MAP_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RESTRIDE_CPU_MAP_ROWS_INL_H_
#undef RESTRIDE_CPU_MAP_ROWS_INL_H_
#else
#define RESTRIDE_CPU_MAP_ROWS_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "hwy/highway.h"
#include "restride/cpu/rows.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using VectorOfBytes = hn::ScalableTag<uint8_t>;
inline constexpr size_t kVectorBytes = hn::MaxLanes(VectorOfBytes());

// For a lambda within a row's loop, which GCC might otherwise call. Under a
// sanitizer, so many copies would take minutes to compile.
#if HWY_IS_DEBUG_BUILD
#define RESTRIDE_INLINED HWY_ATTR __attribute__((noinline))
#else
#define RESTRIDE_INLINED HWY_ATTR __attribute__((always_inline))
#endif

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

// A loader has the elements of a source that make one vector of results. A call
// gives the lanes of `d` from element `first` on.

// For a row that is shorter than that.
struct ShortRow {
  template <class D>
  HWY_INLINE hn::Vec<D> operator()(D d, size_t first) const {
    return hn::BitCast(d, LoadSomeBytes<hn::Repartition<uint8_t, D>>(
                              at, first * sizeof(hn::TFromD<D>), size));
  }

  const std::byte* at;
  size_t size;
};

struct DenseRow {
  explicit DenseRow(const std::byte* at) : at(at) {}
  DenseRow After(size_t bytes) const { return DenseRow(at + bytes); }
  ShortRow Only(size_t bytes) const { return {at, bytes}; }

  template <class D>
  HWY_INLINE hn::Vec<D> operator()(D d, size_t first) const {
    return hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, D>(),
                                    reinterpret_cast<const uint8_t*>(at) +
                                        first * sizeof(hn::TFromD<D>)));
  }

  const std::byte* at;
};

// A row that repeats one element, of an unsigned type.
template <typename Bits>
struct StillRow {
  explicit StillRow(const std::byte* at) {
    std::memcpy(&bits, at, sizeof(bits));
  }
  StillRow After(size_t /*bytes*/) const { return *this; }
  StillRow Only(size_t /*bytes*/) const { return *this; }

  template <class D>
  HWY_INLINE hn::Vec<D> operator()(D d, size_t /*first*/) const {
    return hn::BitCast(d, hn::Set(hn::Repartition<Bits, D>(), bits));
  }

  Bits bits;
};

template <class Row>
struct Source {
  const std::byte* at;
  int64_t pitch;
};

template <size_t kIn, size_t kOut, class Map, class... Row>
HWY_INLINE void MapRow(const Map& map, std::byte* to, size_t back,
                       Stores stores, Row... row) {
  const VectorOfBytes bytes;
  const auto store = [&](auto results, size_t i) RESTRIDE_INLINED {
    auto* const at = reinterpret_cast<uint8_t*>(to + i * kOut);
    if (stores == Stores::kStreamed) {
      hn::Stream(hn::BitCast(bytes, results), bytes, at);
    } else {
      hn::StoreU(hn::BitCast(bytes, results), bytes, at);
    }
  };
  // The last vector, from element `back` on, may overlap the one before it. It
  // is computed first, since the row may be one of the sources.
  const auto last = map(row.After(back * kIn)...);
  constexpr size_t kLanes = kVectorBytes / kOut;
  size_t i = 0;
  // Widening takes so few instructions that the loop's own would hold it up.
  if (kIn < kOut && stores == Stores::kCached) {
    for (; i + kLanes < back; i += 2 * kLanes) {
      store(map(row.After(i * kIn)...), i);
      store(map(row.After((i + kLanes) * kIn)...), i + kLanes);
    }
  }
  for (; i < back; i += kLanes) store(map(row.After(i * kIn)...), i);
  store(last, back);
}

// Sets rows of elements of kOut bytes from sources' of kIn. `map` takes a
// loader for each source, and returns a whole vector of results. `rows` is a
// copy, which the stores through byte pointers cannot alias.
template <size_t kIn, size_t kOut, class Map, class... Row>
HWY_INLINE void MapRows(const Map& map, std::byte* to, const Rows rows,
                        Source<Row>... from) {
  constexpr size_t kLanes = kVectorBytes / kOut;
  if (rows.length >= kLanes) {
    for (int64_t i = 0; i < rows.count; ++i) {
      MapRow<kIn, kOut>(map, to + i * rows.to_pitch, rows.length - kLanes,
                        rows.stores, Row(from.at + i * from.pitch)...);
    }
    return;
  }
  for (int64_t i = 0; i < rows.count; ++i) {
    const auto results =
        map(Row(from.at + i * from.pitch).Only(rows.length * kIn)...);
    StoreFirstBytes<VectorOfBytes>(hn::BitCast(VectorOfBytes(), results),
                                   to + i * rows.to_pitch, rows.length * kOut);
  }
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // RESTRIDE_CPU_MAP_ROWS_INL_H_
