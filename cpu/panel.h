// The walk of narrow pieces of a join or split. A panel is several neighbouring
// pieces, moved together a few rows at a time, so that each line of the whole
// passes through the cache once.

#ifndef RESTRIDE_CPU_PANEL_H_
#define RESTRIDE_CPU_PANEL_H_

#include <cstddef>
#include <cstdint>

#include "restride/cpu/scheduler.h"
#include "restride/kernels/plan/join.h"

namespace restride::cpu {

// How many pieces from `first` on make a panel. Zero if that piece is better
// copied by itself.
size_t PanelLength(const plan::JoinPlan& plan, size_t first);

void RunPanel(const plan::JoinPlan& plan, size_t first, size_t count,
              const Worker& worker, Share share);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_PANEL_H_
