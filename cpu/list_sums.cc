#include "restride/cpu/list_sums.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "restride/kernels/numeric/element_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/list_sums.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "restride/cpu/elements-inl.h"
#include "restride/cpu/list_loop-inl.h"
#include "restride/cpu/map_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

template <typename T>
using Summed = std::conditional_t<numeric::kIsNarrowFloat<T>, float, T>;

template <typename T, size_t kLanes>
HWY_INLINE void AddLanes(std::byte* to, const std::byte* from) {
  const hn::CappedTag<Summed<T>, kLanes> d;
  const hn::Rebind<Lane<T>, decltype(d)> elements;
  const auto sum = hn::Add(Unpack<T>(d, DenseRow(to)(elements, 0)),
                           Unpack<T>(d, DenseRow(from)(elements, 0)));
  const hn::Repartition<uint8_t, decltype(elements)> bytes;
  auto* const out = reinterpret_cast<uint8_t*>(to);
  if constexpr (numeric::kIsNarrowFloat<T>) {
    const auto codes = NarrowLanes<T>(d, sum);
    if constexpr (sizeof(hn::TFromV<decltype(codes)>) > sizeof(T)) {
      hn::StoreU(hn::BitCast(bytes, hn::TruncateTo(elements, codes)), bytes,
                 out);
    } else {
      hn::StoreU(hn::BitCast(bytes, codes), bytes, out);
    }
  } else {
    hn::StoreU(hn::BitCast(bytes, sum), bytes, out);
  }
}

template <typename T>
struct ElementSum {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    AddLanes<T, 1>(to, from);
  }
  static constexpr int64_t size() { return sizeof(T); }
  int64_t bytes;
};

// No two vectors overlap, so that a later sum into the same run can take each
// straight from its store.
template <typename T>
struct RunSum {
  static constexpr bool kLoops = true;
  static constexpr size_t kMostLanes = kVectorBytes / sizeof(Summed<T>);

  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    constexpr int64_t kStep = kMostLanes * sizeof(T);
    int64_t i = 0;
    for (; i + kStep <= bytes; i += kStep)
      AddLanes<T, kMostLanes>(to + i, from + i);
    if (i < bytes) AddRest<kMostLanes / 2>(to + i, from + i);
  }

  template <size_t kLanes>
  HWY_INLINE void AddRest(std::byte* to, const std::byte* from) const {
    const size_t taken = bytes & (kLanes * sizeof(T));
    if (taken != 0) AddLanes<T, kLanes>(to, from);
    if constexpr (kLanes > 1) AddRest<kLanes / 2>(to + taken, from + taken);
  }

  int64_t size() const { return bytes; }
  int64_t bytes;
};

template <typename T>
ListFn AddListOf(int64_t run) {
  if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    return AddListOf<std::make_unsigned_t<T>>(run);
  } else {
    return run == sizeof(T) ? &WalkList<false, ElementSum<T>>
                            : &WalkList<false, RunSum<T>>;
  }
}

ListFn FindAddListImpl(DType dtype, int64_t run) {
  ListFn found = nullptr;
  numeric::VisitArithmetic(dtype, [&](auto element) HWY_ATTR {
    found = AddListOf<decltype(element)>(run);
  });
  return found;
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(FindAddListImpl);

ListFn FindAddList(DType dtype, int64_t run) {
  return HWY_DYNAMIC_DISPATCH(FindAddListImpl)(dtype, run);
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
