#include "restride/cpu/word_list.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {
namespace {

constexpr int kBatch = 8;

// A load may wait for the addresses of the stores before it, so those that lead
// to an address come first.
template <bool kScatters, typename T, int kCount>
[[gnu::always_inline]] inline void MoveBatch(std::byte* to,
                                             const std::byte* from,
                                             const std::byte* places) {
  int32_t at[kCount];
  T words[kCount];
#pragma GCC unroll 8
  for (int i = 0; i < kCount; ++i) {
    std::memcpy(&at[i], places + i * sizeof(int32_t), sizeof(int32_t));
    if (!kScatters) std::memcpy(&words[i], from + at[i], sizeof(T));
  }
#pragma GCC unroll 8
  for (int i = 0; i < kCount; ++i) {
    if (kScatters) {
      std::memcpy(to + at[i], from + i * sizeof(T), sizeof(T));
    } else {
      std::memcpy(to + i * sizeof(T), &words[i], sizeof(T));
    }
  }
}

template <bool kScatters, typename T, int kCount = kBatch>
void MoveWords(std::byte* to, const std::byte* from, const std::byte* places,
               int64_t count) {
  for (; count >= kCount; count -= kCount) {
    MoveBatch<kScatters, T, kCount>(to, from, places);
    places += kCount * sizeof(int32_t);
    if (kScatters) from += kCount * sizeof(T);
    if (!kScatters) to += kCount * sizeof(T);
  }
  if constexpr (kCount > 1) MoveWords<kScatters, T, 1>(to, from, places, count);
}

template <typename T>
auto MoveFor(bool scatters) {
  return scatters ? &MoveWords<true, T> : &MoveWords<false, T>;
}

}  // namespace

std::optional<WordList> WordList::From(absl::Span<Offsets> list, int64_t run,
                                       bool scatters) {
  if (run > 8 || (run & (run - 1)) != 0) return std::nullopt;
  WordList words;
  words.move_ = run == 1   ? MoveFor<uint8_t>(scatters)
                : run == 2 ? MoveFor<uint16_t>(scatters)
                : run == 4 ? MoveFor<uint32_t>(scatters)
                           : MoveFor<uint64_t>(scatters);
  const Offsets origin = words.origin_ = list[0];
  auto* next = reinterpret_cast<std::byte*>(list.data());
  words.places_ = next;
  for (const Offsets at : list) {
    const auto place = static_cast<int32_t>(scatters ? at.to - origin.to
                                                     : at.from - origin.from);
    std::memcpy(next, &place, sizeof(place));
    next += sizeof(place);
  }
  return words;
}

}  // namespace restride::cpu
