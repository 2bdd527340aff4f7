// Counts the passes that shared memory needs, bank conflicts included.

#ifndef RESTRIDE_TESTING_TRAFFIC_BANKS_H_
#define RESTRIDE_TESTING_TRAFFIC_BANKS_H_

#include <cstdint>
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
  // Between two barriers, threads must come one after another, in order.
  void Add(const gpu::on_emulator::Access& access);

  // The passes of the accesses added since the last call.
  int64_t TakePasses();

 private:
  // What the latest group of threads that share a pass has asked for.
  struct Request {
    uint32_t group = UINT32_MAX;
    uint8_t passes = 0;
    uint8_t count = 0;
    uint8_t words_of_bank[32] = {};
    uint32_t words[32];
  };

  struct Line {
    gpu::on_emulator::Access first;
    uint32_t thread;                // The latest to come here,
    uint32_t visits;                // and how often it has.
    std::vector<Request> requests;  // By visit.
  };

  Line& Find(const gpu::on_emulator::Access& access);

  std::vector<Line> lines_;
  int64_t passes_ = 0;
};

}  // namespace restride::traffic

#endif  // RESTRIDE_TESTING_TRAFFIC_BANKS_H_
