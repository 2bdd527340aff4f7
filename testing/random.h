// Seeded draws that are the same with every standard library.

#ifndef RESTRIDE_TESTING_RANDOM_H_
#define RESTRIDE_TESTING_RANDOM_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <random>
#include <utility>

#include "absl/types/span.h"

namespace restride::test {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  std::mt19937_64& engine() { return engine_; }

  // In [low, high].
  int64_t Uniform(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  // In [0, count).
  int Below(size_t count) { return static_cast<int>(engine_() % count); }
  bool Percent(int chance) { return Below(100) < chance; }

  // In [low, high], where low is positive, with every doubling equally likely.
  int64_t LogUniform(int64_t low, int64_t high) {
    const double share = static_cast<double>(engine_() >> 11) * 0x1p-53;
    const double ratio =
        static_cast<double>(high + 1) / static_cast<double>(low);
    const double drawn = static_cast<double>(low) * std::pow(ratio, share);
    return std::clamp(static_cast<int64_t>(drawn), low, high);
  }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  template <typename List>
  void Shuffle(List& list) {
    for (size_t n = list.size(); n > 1; --n)
      std::swap(list[n - 1], list[Below(n)]);
  }

  // Megabytes pass through here under sanitizers, so it keeps its state in a
  // register: a congruential generator with its high half folded down.
  void Fill(absl::Span<std::byte> bytes) {
    uint64_t state = engine_();
    const auto next = [&state] {
      state = state * 6364136223846793005U + 1442695040888963407U;
      return state ^ (state >> 32);
    };
    std::byte* at = bytes.data();
    for (size_t words = bytes.size() / 8; words > 0; --words, at += 8) {
      const uint64_t word = next();
      std::memcpy(at, &word, 8);
    }
    for (; at != bytes.end(); ++at) *at = static_cast<std::byte>(next());
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_RANDOM_H_
