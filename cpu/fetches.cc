#include "restride/cpu/fetches.h"

namespace restride::cpu {

void Fetches::CatchUp() {
  for (; work_left_ < 0; work_left_ += kWorkPerTurn) {
    ++turns_;
    Make(per_turn_);
  }
}

}  // namespace restride::cpu
