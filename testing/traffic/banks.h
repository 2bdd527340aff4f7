// Counts the passes that shared memory needs, bank conflicts included.

#ifndef RESTRIDE_TESTING_TRAFFIC_BANKS_H_
#define RESTRIDE_TESTING_TRAFFIC_BANKS_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "restride/testing/emulator/observer.h"

namespace restride::traffic {

// The emulator runs one thread at a time, so this rebuilds the instructions of
// a warp: the nth time that each of its threads comes to a line of source is
// taken to be the same instruction.
//
// There are 32 banks of 4 bytes. A pass serves 32 threads of up to 4 bytes, 16
// of 8 or 8 of 16, and is repeated for each further word asked of one bank.
class BankCounter {
 public:
  // Between two barriers, all of a thread's accesses must come together.
  void Add(const gpu::on_emulator::Access& access);

  // The passes of the accesses added since the last call.
  int64_t TakePasses();

 private:
  struct Instruction {
    gpu::on_emulator::Access first;
    uint32_t thread;  // The latest to come here,
    uint32_t visits;  // and how often it has.
  };

  Instruction& Find(const gpu::on_emulator::Access& access);

  std::vector<Instruction> instructions_;
  // From the top bit down: the instruction, the visit, the group of threads and
  // the bank. Then the word.
  std::vector<std::pair<uint64_t, uintptr_t>> requests_;
};

}  // namespace restride::traffic

#endif  // RESTRIDE_TESTING_TRAFFIC_BANKS_H_
