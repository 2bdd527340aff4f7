// gpu/device.h for the host compiler, which documents everything here.

#ifndef RESTRIDE_TESTING_EMULATOR_PRELUDE_H_
#define RESTRIDE_TESTING_EMULATOR_PRELUDE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <typeinfo>

#include "restride/gpu/kernel.h"
#include "restride/testing/emulator/machine.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming):
// these are CUDA's names.
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)

#define RESTRIDE_VENDOR on_emulator
// By reference, or each thread would copy up to 32 KB.
#define RESTRIDE_ARGS(...) const __VA_ARGS__&
#define RESTRIDE_HAS_LARGE_ARGUMENTS 1
#define RESTRIDE_UNROLL
#define RESTRIDE_NO_UNROLL

namespace restride::gpu::on_emulator {

inline constexpr size_t kMaxArgumentBytes = kLargeArgumentBytes;

inline constexpr const Coordinate& threadIdx = machine.thread;
inline constexpr const Coordinate& blockIdx = machine.block;
inline constexpr const Coordinate& blockDim = machine.threads;
inline constexpr const Coordinate& gridDim = machine.blocks;

inline void __syncthreads(Site site = Site::Here()) {
  WaitAtBarrier(site, false);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

inline bool SyncThreadsOr(bool flag, Site site = Site::Here()) {
  return WaitAtBarrier(site, flag);
}

template <typename Args>
const Args& InPlace(const Args& args) {
  return args;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

inline char* SharedMemory() { return machine.shared; }

// Whether the access may go ahead. Only faults and counting leave the fast
// path.
template <Operation kOperation, size_t kBytes>
bool Admit(const void* pointer, Site site) {
  static_assert(kBytes <= 16 && (kBytes & (kBytes - 1)) == 0);
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const uintptr_t in_shared =
      address - reinterpret_cast<uintptr_t>(machine.shared);
  const bool in_its_space = IsShared(kOperation)
                                ? in_shared < machine.shared_bytes &&
                                      in_shared + kBytes <= machine.shared_bytes
                                : in_shared >= machine.shared_bytes;
  const bool legal = in_its_space && address % kBytes == 0;
  if (legal && !machine.observed) return true;
  return Inspect(kOperation, address, kBytes, site, legal);
}

template <Operation kOperation, typename T>
T EmulateLoad(const void* address, Site site) {
  T value{};
  if (Admit<kOperation, sizeof(T)>(address, site)) {
    std::memcpy(&value, address, sizeof(T));
  }
  return value;
}

template <Operation kOperation, typename T>
void EmulateStore(void* address, const T& value, Site site) {
  if (Admit<kOperation, sizeof(T)>(address, site)) {
    std::memcpy(address, &value, sizeof(T));
  }
}

template <typename T>
T LoadGlobal(const void* address, Site site = Site::Here()) {
  return EmulateLoad<Operation::kGlobalLoad, T>(address, site);
}

template <typename T>
void StoreGlobal(void* address, T value, Site site = Site::Here()) {
  EmulateStore<Operation::kGlobalStore>(address, value, site);
}

template <typename T>
T LoadShared(const void* address, Site site = Site::Here()) {
  return EmulateLoad<Operation::kSharedLoad, T>(address, site);
}

template <typename T>
void StoreShared(void* address, T value, Site site = Site::Here()) {
  EmulateStore<Operation::kSharedStore>(address, value, site);
}

inline uint32_t BytePermute(uint32_t low, uint32_t high, uint32_t selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  const auto pick = [&](int i) {
    const uint32_t source = selector >> (4 * i) & 7;
    return static_cast<uint32_t>(bytes >> (8 * source) & 0xFF) << (8 * i);
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

inline uint32_t FunnelShiftRight(uint32_t low, uint32_t high, uint32_t bits) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> (bits % 32));
}

inline uint32_t MulHi(uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
}

inline uint64_t MulHi(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
}

inline void FenceSystem() {}

// The mangled name of this type spells out which function kFunction is.
template <auto kFunction>
struct Named {};

template <auto kFunction, typename Args>
Kernel MakeKernelTaking(const char* name, void (*)(const Args&)) {
  static_assert(sizeof(Args) <= kMaxArgumentBytes);
  static const Entry kEntry = {
      [](const void* args) { kFunction(*static_cast<const Args*>(args)); },
      typeid(Named<kFunction>).name()};
  return {name, &kEntry, sizeof(Args)};
}

template <auto kFunction>
Kernel MakeKernel(const char* name) {
  return MakeKernelTaking<kFunction>(name, kFunction);
}

}  // namespace restride::gpu::on_emulator

#endif  // RESTRIDE_TESTING_EMULATOR_PRELUDE_H_
