// A decoding step, captured once as a CUDA graph and replayed for each token.
// A graph fixes addresses and shapes, so what changes between replays, the
// tokens and their position, lives in device memory and is used as indices.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "restride/gpu/cuda/backend.h"
#include "restride/restride.h"

namespace {

using restride::Backend;
using restride::Tensor;
using restride::ViewOf;

absl::Status FromCuda(cudaError_t error) {
  if (error == cudaSuccess) return absl::OkStatus();
  return absl::InternalError(cudaGetErrorString(error));
}

// [START step]
struct Decoder {
  Tensor embeddings;  // [vocabulary, dim]
  Tensor tokens;      // [batch]
  Tensor position;    // A scalar.
  Tensor one;         // A scalar.
  Tensor hidden;      // [batch, dim]
  Tensor history;     // [batch, capacity, dim]
};

// Embeds the tokens, stores them at `position`, and advances it.
absl::Status Step(const Backend& on, const Decoder& d) {
  RESTRIDE_RETURN_IF_ERROR(
      restride::Gather(on, d.embeddings, d.tokens, /*axis=*/0, d.hidden));
  RESTRIDE_RETURN_IF_ERROR(
      restride::Scatter(on, d.hidden, d.position, /*axis=*/1, d.history));
  return restride::Add(on, d.position, d.one, d.position);
}
// [END step]

// [START capture]
// Ops neither allocate nor wait, so capture needs nothing special of them.
absl::StatusOr<cudaGraphExec_t> CaptureStep(const restride::GpuBackend& gpu,
                                            const Decoder& decoder) {
  auto* stream = static_cast<cudaStream_t>(gpu.stream());
  RESTRIDE_RETURN_IF_ERROR(
      FromCuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)));
  absl::Status status = Step(gpu, decoder);

  cudaGraph_t graph = nullptr;
  status.Update(FromCuda(cudaStreamEndCapture(stream, &graph)));
  cudaGraphExec_t step = nullptr;
  if (status.ok()) {
    status = FromCuda(cudaGraphInstantiateWithFlags(&step, graph, 0));
  }
  if (graph != nullptr) cudaGraphDestroy(graph);
  if (!status.ok()) return status;
  return step;
}
// [END capture]

constexpr int kVocabulary = 50, kBatch = 3, kCapacity = 5, kDim = 64;

int32_t Token(int sequence, int position) {
  return (17 * sequence + 7 * position + 3) % kVocabulary;
}

absl::StatusOr<Decoder> MakeDecoder(const Backend& on) {
  std::vector<float> embeddings(kVocabulary * kDim);
  std::iota(embeddings.begin(), embeddings.end(), 0.0F);
  const int32_t numbers[] = {0, 1};
  const auto allocate = [&](restride::DType dtype,
                            const restride::Shape& shape) {
    return Tensor::Allocate(on, dtype, shape);
  };
  constexpr auto kF32 = restride::DType::kF32;

  Decoder d;
  RESTRIDE_ASSIGN_OR_RETURN(
      d.embeddings,
      Upload(on, ViewOf(embeddings).Reshape({kVocabulary, kDim})));
  RESTRIDE_ASSIGN_OR_RETURN(d.position,
                            Upload(on, ViewOf(numbers).Select(0, 0)));
  RESTRIDE_ASSIGN_OR_RETURN(d.one, Upload(on, ViewOf(numbers).Select(0, 1)));
  RESTRIDE_ASSIGN_OR_RETURN(d.tokens,
                            allocate(restride::DType::kI32, {kBatch}));
  RESTRIDE_ASSIGN_OR_RETURN(d.hidden, allocate(kF32, {kBatch, kDim}));
  RESTRIDE_ASSIGN_OR_RETURN(d.history,
                            allocate(kF32, {kBatch, kCapacity, kDim}));
  return d;
}

// Fills the history by calling `step` for each position, and checks it.
void CheckDecoding(const Backend& on, const Decoder& decoder,
                   absl::FunctionRef<absl::Status()> step) {
  std::vector<float> expected(kBatch * kCapacity * kDim);
  for (int position = 0; position < kCapacity; ++position) {
    std::vector<int32_t> tokens;
    for (int sequence = 0; sequence < kBatch; ++sequence) {
      tokens.push_back(Token(sequence, position));
      float* row = &expected[(sequence * kCapacity + position) * kDim];
      std::iota(row, row + kDim, static_cast<float>(tokens.back() * kDim));
    }
    ASSERT_EQ(Upload(on, ViewOf(tokens), decoder.tokens), absl::OkStatus());
    ASSERT_EQ(step(), absl::OkStatus());
  }
  std::vector<float> history(expected.size());
  ASSERT_EQ(Download(on, decoder.history.Reshape({-1}), ViewOf(history)),
            absl::OkStatus());
  EXPECT_EQ(history, expected);

  // One step too many is a data error. A GPU reports it when it is waited for.
  absl::Status status = step();
  status.Update(on.Synchronize());
  EXPECT_EQ(status.code(), absl::StatusCode::kOutOfRange) << status;
}

TEST(DecoderTest, StepsOnTheCpu) {
  const restride::CpuBackend cpu;
  const absl::StatusOr<Decoder> decoder = MakeDecoder(cpu);
  ASSERT_EQ(decoder.status(), absl::OkStatus());
  CheckDecoding(cpu, *decoder, [&] { return Step(cpu, *decoder); });
}

TEST(DecoderTest, ReplaysAsACudaGraph) {
  const absl::StatusOr<restride::GpuBackend> device =
      restride::MakeCudaBackend();
  const char* required = std::getenv("RESTRIDE_REQUIRE_GPU");
  if (absl::IsUnavailable(device.status()) &&
      (required == nullptr || *required == '0')) {
    GTEST_SKIP() << device.status();
  }
  ASSERT_EQ(device.status(), absl::OkStatus());

  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  const absl::Cleanup destroy_stream = [&] { cudaStreamDestroy(stream); };
  const restride::GpuBackend gpu = device->OnStream(stream);
  const absl::StatusOr<Decoder> decoder = MakeDecoder(gpu);
  ASSERT_EQ(decoder.status(), absl::OkStatus());

  const absl::StatusOr<cudaGraphExec_t> step = CaptureStep(gpu, *decoder);
  ASSERT_EQ(step.status(), absl::OkStatus());
  CheckDecoding(gpu, *decoder,
                [&] { return FromCuda(cudaGraphLaunch(*step, stream)); });
  EXPECT_EQ(cudaGraphExecDestroy(*step), cudaSuccess);
}

}  // namespace
