// The bodies of the fuzzers. Each aborts if the library breaks a promise, and
// returns whether the library accepted the arguments that it read.

#ifndef RESTRIDE_TESTING_FUZZ_TARGETS_H_
#define RESTRIDE_TESTING_FUZZ_TARGETS_H_

#include "restride/kernels/backend.h"
#include "restride/testing/fuzz/input.h"

namespace restride::fuzz {

// A view, and a chain of its methods, stay within their storage and have the
// shapes that inference gives.
bool Views(Input& in);

// An imported tensor has the elements that it described, and exports as such.
bool DLPack(Input& in);

// Inference agrees with arithmetic that cannot overflow.
bool Inference(Input& in);

// An op returns and writes what the reference does, and a refusal writes
// nothing. `on` takes host memory.
bool Ops(Input& in, const Backend& on);

}  // namespace restride::fuzz

#endif  // RESTRIDE_TESTING_FUZZ_TARGETS_H_
