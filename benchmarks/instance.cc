#include "restride/benchmarks/instance.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "restride/benchmarks/data.h"
#include "restride/benchmarks/memory.h"
#include "restride/benchmarks/timing.h"
#include "restride/benchmarks/touched.h"
#include "restride/benchmarks/workload.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/kernels/view.h"
#include "restride/shape/layout.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {
namespace {

// The distance between a buffer's sets. PyTorch aligns its tensors on a GPU so.
int64_t Pitch(const Buffer& buffer) {
  return (buffer.bytes() + 511) / 512 * 512;
}

int64_t BytesOfSets(const Buffer& buffer, int sets) {
  return (sets - 1) * Pitch(buffer) + buffer.bytes();
}

int SetsFor(int64_t rotation_bytes, int64_t touched_bytes) {
  constexpr int64_t kMostSets = 256;
  if (rotation_bytes == 0 || touched_bytes == 0) return 1;
  return std::clamp<int64_t>(rotation_bytes / touched_bytes + 1, 2, kMostSets);
}

// The system would grant the memory, and end the process when it is filled.
absl::Status CheckFitsInMemory(const Workload& workload) {
  double bytes = 0;
  for (const Buffer& buffer : workload.buffers) bytes += buffer.bytes();
  const int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes <= memory) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the buffers take ", bytes, " bytes, but the machine has ", memory));
}

std::set<int> OutputBuffers(const Workload& workload) {
  std::set<int> buffers;
  for (const Operand& output : workload.outputs) buffers.insert(output.buffer);
  return buffers;
}

bool IsNan(DType dtype, const std::byte* element) {
  double value = 0;
  const ConstView from(element, SizeOf(dtype), dtype, Layout::RowMajor({1}));
  const View to(&value, sizeof(value), DType::kF64, Layout::RowMajor({1}));
  return Cast(ReferenceBackend(), from, to).ok() && std::isnan(value);
}

absl::Status CompareBuffer(const Workload& workload, int number,
                           const std::byte* found, const std::byte* expected) {
  const Buffer& buffer = workload.buffers[number];
  if (std::memcmp(found, expected, buffer.bytes()) == 0)
    return absl::OkStatus();
  const int size = SizeOf(buffer.dtype);
  const auto hex = [&](const std::byte* element) {
    return absl::BytesToHexString(
        absl::string_view(reinterpret_cast<const char*>(element), size));
  };
  for (int64_t i = 0; i < buffer.elements;
       ++i, found += size, expected += size) {
    if (std::memcmp(found, expected, size) == 0 ||
        (workload.computes() && IsNan(buffer.dtype, found) &&
         IsNan(buffer.dtype, expected))) {
      continue;
    }
    return absl::DataLossError(
        absl::StrCat("wrong result: element ", i, " of buffer ", number,
                     " has the bytes ", hex(found), ", not ", hex(expected)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Snapshot> ReferenceOutputs(const Workload& workload) {
  const ReferenceBackend reference;
  RESTRIDE_ASSIGN_OR_RETURN(const Instance instance,
                            Instance::Create(workload, reference));
  RESTRIDE_RETURN_IF_ERROR(instance.Run());
  Snapshot outputs;
  for (const int buffer : OutputBuffers(workload)) {
    outputs[buffer] = instance.memory_[buffer];
  }
  return outputs;
}

absl::StatusOr<Instance> Instance::Create(const Workload& workload,
                                          const Backend& backend,
                                          const InstanceOptions& options) {
  RESTRIDE_RETURN_IF_ERROR(CheckFitsInMemory(workload));
  Instance instance(workload, backend);
  instance.touched_bytes_ = TouchedBytes(workload);
  const int sets = SetsFor(options.rotation_bytes, instance.touched_bytes_);
  for (const Buffer& buffer : workload.buffers) {
    const int number = static_cast<int>(instance.memory_.size());
    RESTRIDE_ASSIGN_OR_RETURN(instance.memory_.emplace_back(),
                              AllocateOn(backend, BytesOfSets(buffer, sets)));
    if (options.fill_values ||
        (workload.indexed() && number == workload.indices().buffer)) {
      RESTRIDE_RETURN_IF_ERROR(instance.Fill(number, sets));
    }
  }
  for (int set = 0; set < sets; ++set) {
    Views& views = instance.views_.emplace_back();
    for (const Operand& x : workload.inputs) {
      views.inputs.push_back(instance.ViewOf(x, set));
    }
    for (const Operand& x : workload.outputs) {
      views.outputs.push_back(instance.ViewOf(x, set));
    }
  }
  return instance;
}

std::byte* Instance::data(int buffer, int set) const {
  return memory_[buffer].get() + set * Pitch(workload_.buffers[buffer]);
}

View Instance::ViewOf(const Operand& x, int set) const {
  const Buffer& buffer = workload_.buffers[x.buffer];
  return {data(x.buffer, set), buffer.bytes(), buffer.dtype,
          Layout::Strided(x.shape, x.strides, x.offset), backend_->device()};
}

absl::Status Instance::Fill(int buffer, int sets) const {
  const Buffer& sizes = workload_.buffers[buffer];
  const auto write = [&](std::byte* host) {
    for (int set = 0; set < sets; ++set) {
      FillBuffer(workload_, buffer, host + set * Pitch(sizes));
    }
  };
  return Produce(*backend_, data(buffer), BytesOfSets(sizes, sets), write);
}

absl::Status Instance::Call(const Backend& on, int64_t set) const {
  const auto& [in, out] = views_[set];
  const int axis = workload_.axis;
  switch (workload_.op) {
    case Op::kCopy:
      return Copy(on, in[0], out[0]);
    case Op::kCast:
      return Cast(on, in[0], out[0]);
    case Op::kConcat:
      return Concat(on, in, axis, out[0]);
    case Op::kStack:
      return Stack(on, in, axis, out[0]);
    case Op::kSplit:
      return Split(on, in[0], axis, out);
    case Op::kUnstack:
      return Unstack(on, in[0], axis, out);
    case Op::kGather:
      return Gather(on, in[0], in[1], axis, out[0]);
    case Op::kScatter: {
      ScatterOptions options;
      options.distinct = true;
      return Scatter(on, in[0], in[1], axis, out[0], options);
    }
    case Op::kBinary:
      break;
  }
  return Binary(on, workload_.binary_op, in[0], in[1], out[0]);
}

absl::Status Instance::Run() const {
  RESTRIDE_RETURN_IF_ERROR(Call(*backend_, 0));
  return backend_->Synchronize();
}

Contender Instance::On(const Backend& backend, std::string name) const {
  return Repeating(std::move(name), sets(),
                   [this, &backend](int set) { return Call(backend, set); });
}

absl::Status Instance::ResetOutputs() const {
  for (const int buffer : OutputBuffers(workload_)) {
    RESTRIDE_RETURN_IF_ERROR(Fill(buffer, 1));
  }
  return absl::OkStatus();
}

absl::StatusOr<Memory> Instance::Download(int buffer) const {
  const int64_t bytes = workload_.buffers[buffer].bytes();
  RESTRIDE_ASSIGN_OR_RETURN(Memory host, AllocateHost(bytes));
  RESTRIDE_RETURN_IF_ERROR(backend_->Download(data(buffer), host.get(), bytes));
  return host;
}

absl::StatusOr<Snapshot> Instance::ReadOutputs() const {
  Snapshot outputs;
  for (const int buffer : OutputBuffers(workload_)) {
    RESTRIDE_ASSIGN_OR_RETURN(outputs[buffer], Download(buffer));
  }
  return outputs;
}

absl::Status Instance::Compare(const Snapshot& expected) const {
  const bool on_host = backend_->device() == Device{};
  for (const auto& [buffer, wanted] : expected) {
    RESTRIDE_ASSIGN_OR_RETURN(const Memory found,
                              on_host ? memory_[buffer] : Download(buffer));
    RESTRIDE_RETURN_IF_ERROR(
        CompareBuffer(workload_, buffer, found.get(), wanted.get()));
  }
  return absl::OkStatus();
}

absl::Status Instance::Check() const {
  RESTRIDE_ASSIGN_OR_RETURN(const Snapshot expected,
                            ReferenceOutputs(workload_));
  return Compare(expected);
}

}  // namespace restride::benchmarks
