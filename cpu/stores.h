// How a row function writes its results.

#ifndef RESTRIDE_CPU_STORES_H_
#define RESTRIDE_CPU_STORES_H_

namespace restride::cpu {

enum class Stores : bool {
  kCached,
  // Past the cache, where the results fill vectors of 16 bytes. They must be
  // whole lines.
  kStreamed,
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_STORES_H_
