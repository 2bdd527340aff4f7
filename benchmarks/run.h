// The main job, with a C interface so that Python can enter its own peers: they
// then get the same buffers, check and clock as restride does.

#ifndef RESTRIDE_BENCHMARKS_RUN_H_
#define RESTRIDE_BENCHMARKS_RUN_H_

#include <cstdint>

// Mirrored in peers/harness.py. Each function writes its answer to `text`,
// which holds `capacity` bytes and starts empty.
struct RestridePeers {
  // Is given a workload's JSON, and the address of each of its buffers in each
  // of `sets` sets. Answers with a line for each peer that can do it: the name.
  void (*prepare)(const char* workload, void* const* addresses, int sets,
                  char* text, int capacity);
  // Does Contender::run for the peer on that line. Answers with any error.
  void (*run)(int line, int64_t first, int64_t count, char* text, int capacity);
};

// Checks and times the workloads, prints a line for each, and returns the exit
// status. `peers` may be null.
extern "C" int RestrideRun(int argc, char** argv, const RestridePeers* peers);

#endif  // RESTRIDE_BENCHMARKS_RUN_H_
