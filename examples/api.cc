// The examples of docs/api.md.

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "restride/restride.h"

namespace restride {
namespace {

TEST(Api, Views) {
  // [START views]
  std::vector<float> data = {0, 1, 2, 3, 4, 5};
  const View matrix = ViewOf(data).Reshape({2, 3});
  // The same, for memory of any dtype on any device.
  const View raw(data.data(), /*storage_bytes=*/24, DType::kF32,
                 Layout::RowMajor({2, 3}), Device{DeviceKind::kCpu, 0});

  const ConstView columns = matrix.Slice(1, {{}, {}, -2});  // matrix[:, ::-2]
  std::vector<float> out(4);
  const CpuBackend cpu;
  const absl::Status status = Copy(cpu, columns, ViewOf(out).Reshape({2, 2}));
  // [END views]
  EXPECT_EQ(status, absl::OkStatus());
  EXPECT_EQ(out, (std::vector<float>{2, 0, 5, 3}));
  EXPECT_EQ(raw.layout(), matrix.layout());
}

// [START tensors]
// Pads an image on the back end's device and brings its mirror image back.
absl::StatusOr<Tensor> PadAndMirror(const Backend& on, const ConstView& image) {
  RESTRIDE_ASSIGN_OR_RETURN(const Tensor there, Upload(on, image));
  RESTRIDE_ASSIGN_OR_RETURN(const Tensor padded,
                            Pad(on, there, {{1, 1}, {0, 2}}, PadMode::kEdge));
  return Download(on, padded.Flip(1));
}
// [END tensors]

TEST(Api, Tensors) {
  const std::vector<uint8_t> pixels = {1, 2};
  const CpuBackend cpu;
  const absl::StatusOr<Tensor> result =
      PadAndMirror(cpu, ViewOf(pixels).Unsqueeze(0));
  ASSERT_EQ(result.status(), absl::OkStatus());
  const auto* first = reinterpret_cast<const uint8_t*>(result->data());
  EXPECT_EQ(std::vector(first, first + result->num_elements()),
            (std::vector<uint8_t>{2, 2, 2, 1, 2, 2, 2, 1, 2, 2, 2, 1}));
}

TEST(Api, Inference) {
  // [START inference]
  const Shape tokens = {kUnknown, 128, 64};
  EXPECT_EQ(tokens.Reshape({0, -1}, ReshapeMode::kZeroCopies)->ToString(),
            "[?, 8192]");
  EXPECT_EQ(InferConcat({tokens, {8, 1, kUnknown}}, 1)->ToString(),
            "[8, 129, 64]");
  EXPECT_FALSE(InferBroadcast(tokens, {32}).ok());
  // [END inference]
}

}  // namespace
}  // namespace restride
