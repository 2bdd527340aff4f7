// The plan of a job of the Map families, which compute as they move: a cast of
// one source, or a binary op on two.
//
//   MapPlan | SecondSource | the first source's walk | the second's
//
// A cast has no second source. A walk is the plan of a copy from that source to
// the destination: a RowPlan or a TilePlan. The two number the destination's
// slots alike.

#ifndef RESTRIDE_GPU_ARGS_MAP_H_
#define RESTRIDE_GPU_ARGS_MAP_H_

#include <cstddef>
#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/kernel.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::gpu {

// All that a kernel is compiled for. It picks the op and the dtypes at run
// time.
struct MapShape {
  uint8_t sources;
  uint8_t from_bytes;  // Of an element.
  uint8_t to_bytes;
};

// The tables of MapRows and MapTiles, in order. MapRows lacks the last three,
// for which its loads would be under 8 bytes.
#define RESTRIDE_MAP_ROW_SHAPES(X)                                            \
  X(2, 1, 1), X(2, 2, 2), X(2, 4, 4), X(2, 8, 8), X(2, 2, 1), X(2, 4, 1),     \
      X(2, 8, 1), X(1, 1, 1), X(1, 1, 2), X(1, 2, 1), X(1, 2, 2), X(1, 2, 4), \
      X(1, 4, 1), X(1, 4, 2), X(1, 4, 4), X(1, 4, 8), X(1, 8, 1), X(1, 8, 2), \
      X(1, 8, 4), X(1, 8, 8)
#define RESTRIDE_MAP_SHAPES(X) \
  RESTRIDE_MAP_ROW_SHAPES(X), X(1, 1, 4), X(1, 1, 8), X(1, 2, 8)

// The chunks of the destination that a thread of MapRows makes: enough to have
// 64 bytes of each source in flight.
constexpr int MapRowItems(int from_bytes, int to_bytes) {
  return from_bytes >= 4 * to_bytes ? 1 : 4 * to_bytes / from_bytes;
}

// The threads of MapTiles that must stay resident. That caps each at 64
// registers, at the 80 that division or a chunk of 16 elements needs, or at
// the 96 that both need.
constexpr int ResidentMapThreads(MapShape shape) {
  const bool bytes = shape.from_bytes == 1 && shape.to_bytes == 1;
  if (shape.sources == 1) return bytes ? 768 : 1024;
  return bytes ? 640 : 768;
}

inline constexpr int kMapThreads = 256;  // Of MapElements and MapRows.

inline constexpr size_t kMapElementTiers[] = {kSmallBatch, kPortableBatch};
inline constexpr size_t kMapVectorTiers[] = {kPortableBatch};

struct SecondSource {
  Address offset;  // From the job's source to the op's second operand.
  DataErrorRecord* errors;
  uint32_t walk;  // Bytes from the MapPlan.
  // 1 if the walks come in the other order than the op's operands, which only
  // MapTiles allows; else 0.
  uint32_t swapped;
};

struct MapPlan {
  RESTRIDE_HOST_DEVICE const SecondSource& second() const {
    return *RecordAt<SecondSource>(this, sizeof(MapPlan));
  }

  // `sources` is passed so that it can be a constant.
  template <typename Walk>
  RESTRIDE_HOST_DEVICE const Walk& WalkOf(int source, int sources) const {
    const uint32_t first =
        sizeof(MapPlan) + (sources - 1) * sizeof(SecondSource);
    return *RecordAt<Walk>(this, source == 0 ? first : second().walk);
  }
  RESTRIDE_HOST_DEVICE Address AddressOf(int operand, const Job& job) const {
    return operand == 0 ? job.from : job.from + second().offset;
  }

  MapShape shape;
  DType from;
  DType to;
  BinaryOp op;        // With two sources.
  Overflow overflow;  // With one.
  // For MapRows, a bit for each source that is constant along a row.
  uint8_t constant;
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_ARGS_MAP_H_
