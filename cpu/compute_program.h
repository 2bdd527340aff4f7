// The program for the blocks of a cast or of arithmetic.

#ifndef RESTRIDE_CPU_COMPUTE_PROGRAM_H_
#define RESTRIDE_CPU_COMPUTE_PROGRAM_H_

#include <memory>

#include "restride/cpu/nest_space.h"
#include "restride/cpu/walk.h"

namespace restride::cpu {

template <int N>
std::unique_ptr<BlockProgram> MakeComputeProgram(Space<N>& space,
                                                 const BlockShape& shape);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_COMPUTE_PROGRAM_H_
