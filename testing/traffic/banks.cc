#include "restride/testing/traffic/banks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "restride/testing/emulator/observer.h"

namespace restride::traffic {

using gpu::on_emulator::Access;

BankCounter::Line& BankCounter::Find(const Access& access) {
  for (Line& line : lines_) {
    const Access& first = line.first;
    if (first.site.line == access.site.line &&
        first.site.file == access.site.file &&
        first.operation == access.operation && first.bytes == access.bytes) {
      return line;
    }
  }
  return lines_.emplace_back(Line{access, access.thread, 0});
}

void BankCounter::Add(const Access& access) {
  Line& line = Find(access);
  if (line.thread != access.thread) {
    line.thread = access.thread;
    line.visits = 0;
  }
  if (line.visits == line.requests.size()) line.requests.emplace_back();
  Request& request = line.requests[line.visits++];

  // A wide access is aligned, so its banks behave as one wide bank.
  const auto word_bytes =
      static_cast<uint32_t>(std::max<size_t>(access.bytes, 4));
  const uint32_t banks = 128 / word_bytes;
  const uint32_t word = static_cast<uint32_t>(access.address) / word_bytes;
  const uint32_t group = access.thread / banks;
  if (request.group != group) request = {group};

  uint8_t& in_bank = request.words_of_bank[word & (banks - 1)];
  uint32_t* const end = request.words + request.count;
  if (in_bank != 0 && std::find(request.words, end, word) != end) return;
  request.words[request.count++] = word;
  if (++in_bank > request.passes) {
    ++request.passes;
    ++passes_;
  }
}

int64_t BankCounter::TakePasses() {
  lines_.clear();
  return std::exchange(passes_, 0);
}

}  // namespace restride::traffic
