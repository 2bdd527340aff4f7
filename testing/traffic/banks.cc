#include "restride/testing/traffic/banks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "restride/testing/emulator/observer.h"

namespace restride::traffic {

using gpu::on_emulator::Access;

BankCounter::Instruction& BankCounter::Find(const Access& access) {
  for (Instruction& instruction : instructions_) {
    const Access& first = instruction.first;
    if (first.site.line == access.site.line &&
        first.site.file == access.site.file &&
        first.operation == access.operation && first.bytes == access.bytes) {
      return instruction;
    }
  }
  return instructions_.emplace_back(Instruction{access, access.thread, 0});
}

void BankCounter::Add(const Access& access) {
  Instruction& instruction = Find(access);
  if (instruction.thread != access.thread) {
    instruction.thread = access.thread;
    instruction.visits = 0;
  }
  // A wide access is aligned, so its banks behave as one wide bank.
  const size_t word_bytes = std::max<size_t>(access.bytes, 4);
  const size_t banks = 128 / word_bytes;
  const uintptr_t word = access.address / word_bytes;
  const uint64_t which = &instruction - instructions_.data();
  const uint64_t visit = instruction.visits++;
  requests_.emplace_back(
      which << 48 | visit << 16 | access.thread / banks << 8 | word % banks,
      word);
}

int64_t BankCounter::TakePasses() {
  std::sort(requests_.begin(), requests_.end());
  requests_.erase(std::unique(requests_.begin(), requests_.end()),
                  requests_.end());
  int64_t passes = 0;
  int of_bank = 0;
  int of_group = 0;
  uint64_t previous = UINT64_MAX;
  for (const auto& [key, word] : requests_) {
    if (key >> 8 != previous >> 8) of_group = 0;
    of_bank = key == previous ? of_bank + 1 : 1;
    if (of_bank > of_group) {
      ++of_group;
      ++passes;
    }
    previous = key;
  }
  requests_.clear();
  instructions_.clear();
  return passes;
}

}  // namespace restride::traffic
