#include "restride/benchmarks/data.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "restride/benchmarks/offsets.h"
#include "restride/benchmarks/workload.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::benchmarks {
namespace {

// Word `position` of random sequence `stream`. No word waits for the one
// before, so a buffer fills at about the speed of memory.
uint64_t RandomWord(uint64_t stream, uint64_t position) {
  uint64_t x = ((stream << 40) + position + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 29)) * 0xBF58476D1CE4E5B9;
  return x ^ (x >> 32);
}

// The bits of a 64-bit word of data that are not random.
struct FixedBits {
  uint64_t zeros = 0;
  uint64_t ones = 0;
};

// The lowest bit of each element in a word.
uint64_t LowBits(int64_t element_size) {
  return UINT64_MAX / (UINT64_MAX >> (64 - 8 * element_size));
}

// Leaves the exponent field as 10...0xx, which is the bias plus 1 to 4.
FixedBits ModerateFloats(int bytes, int exponent_bits) {
  const uint64_t top = uint64_t{1} << (8 * bytes - 2);
  const uint64_t below_top = top - (top >> (exponent_bits - 3));
  return {below_top * LowBits(bytes), top * LowBits(bytes)};
}

FixedBits FixedBitsOf(const Workload& workload, DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return {~LowBits(1), 0};
    case DType::kF8E4M3FN:
      return ModerateFloats(1, 4);
    case DType::kF8E5M2:
      return ModerateFloats(1, 5);
    case DType::kF16:
      return ModerateFloats(2, 5);
    case DType::kBF16:
      return ModerateFloats(2, 8);
    case DType::kF32:
    case DType::kC64:
      return ModerateFloats(4, 8);
    case DType::kF64:
    case DType::kC128:
      return ModerateFloats(8, 11);
    default:
      const bool divides = workload.op == Op::kBinary &&
                           (workload.binary_op == BinaryOp::kDivTrunc ||
                            workload.binary_op == BinaryOp::kDivFloor);
      return {0, divides ? LowBits(SizeOf(dtype)) : 0};
  }
}

void FillWords(uint64_t stream, FixedBits fixed, std::byte* data,
               int64_t bytes) {
  const auto write_word = [=](size_t word, size_t size) {
    const uint64_t bits =
        (RandomWord(stream, word) & ~fixed.zeros) | fixed.ones;
    std::memcpy(data + 8 * word, &bits, size);
  };
  const size_t words = bytes / 8;
  for (size_t word = 0; word < words; ++word) write_word(word, 8);
  if (bytes % 8 != 0) write_word(words, bytes % 8);
}

template <typename Index>
void PlaceIndices(const Workload& workload, std::byte* data) {
  const Operand& view = workload.indices();
  const std::vector<int64_t> indices = Indices(workload);
  auto next = indices.begin();
  ForEachOffset(view.offset, view.shape, view.strides, [&](int64_t offset) {
    const auto index = static_cast<Index>(*next++);
    std::memcpy(data + offset * sizeof(Index), &index, sizeof(Index));
  });
}

}  // namespace

std::vector<int64_t> Indices(const Workload& workload) {
  const int64_t extent = workload.whole().shape[workload.axis];
  std::vector<int64_t> positions(extent);
  std::iota(positions.begin(), positions.end(), 0);
  std::vector<int64_t> indices(workload.indices().elements());
  for (size_t i = 0; i < indices.size(); ++i) {
    const size_t drawn = i % extent;
    std::swap(positions[drawn],
              positions[drawn + RandomWord(0, i) % (extent - drawn)]);
    indices[i] = positions[drawn];
  }
  return indices;
}

void FillBuffer(const Workload& workload, int buffer, std::byte* data) {
  const DType dtype = workload.buffers[buffer].dtype;
  FixedBits fixed = FixedBitsOf(workload, dtype);
  // The peers leave the cast of a negative float to unsigned undefined.
  const DType result = workload.dtype(workload.outputs[0]);
  if (workload.op == Op::kCast && SizeOf(dtype) <= 8 && fixed.ones != 0 &&
      DTypeName(result)[0] == 'u') {
    fixed.zeros |= LowBits(SizeOf(dtype)) << (8 * SizeOf(dtype) - 1);
  }

  FillWords(buffer + 1, fixed, data, workload.buffers[buffer].bytes());
  if (workload.indexed() && buffer == workload.indices().buffer) {
    dtype == DType::kI32 ? PlaceIndices<int32_t>(workload, data)
                         : PlaceIndices<int64_t>(workload, data);
  }
}

void FillRandomly(std::byte* data, int64_t bytes) {
  FillWords(0, {}, data, bytes);
}

}  // namespace restride::benchmarks
