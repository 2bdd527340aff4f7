// The walk of a panel.

#ifndef RESTRIDE_CPU_PANEL_PROGRAMS_H_
#define RESTRIDE_CPU_PANEL_PROGRAMS_H_

#include <cstddef>

#include "restride/cpu/scheduler.h"
#include "restride/kernels/plan/join.h"

namespace restride::cpu {

// `count` is the PanelLength at `first`.
void RunPanel(const plan::JoinPlan& plan, size_t first, size_t count,
              const Worker& worker, Share share);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_PANEL_PROGRAMS_H_
