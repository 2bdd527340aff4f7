// Camera frames of several sizes become one normalised batch for a network.

#include <cstdint>
#include <random>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "gtest/gtest.h"
#include "restride/restride.h"

namespace {

using restride::Backend;
using restride::ConstView;
using restride::View;
using restride::ViewOf;

// [START frame_view]
// Blue, green and red bytes, in rows that start `pitch` bytes apart.
struct Frame {
  std::vector<uint8_t> bytes;
  int64_t height, width, pitch;
};

// The central square of a frame, as red, green and blue planes.
ConstView CentralPlanes(const Frame& frame, int64_t side) {
  const int64_t top = (frame.height - side) / 2;
  const int64_t left = (frame.width - side) / 2;
  return ViewOf(frame.bytes)
      .AsStrided({frame.height, frame.width, 3}, {frame.pitch, 3, 1})
      .Slice({/*starts=*/{top, left}, /*ends=*/{top + side, left + side}})
      .Flip(2)
      .Permute({2, 0, 1});
}
// [END frame_view]

// [START make_batch]
// `batch` is [images, 3, height, width] of f32; `mean` and `deviation` are [3].
absl::Status MakeBatch(const Backend& on, absl::Span<const ConstView> images,
                       const ConstView& mean, const ConstView& deviation,
                       const View& batch) {
  // One pass crops, flips, transposes, converts and stacks.
  RESTRIDE_RETURN_IF_ERROR(
      restride::Stack(on, images, /*axis=*/0, batch, restride::Converting{}));
  RESTRIDE_RETURN_IF_ERROR(
      restride::Sub(on, batch, mean.Reshape({3, 1, 1}), batch));
  return restride::Div(on, batch, deviation.Reshape({3, 1, 1}), batch);
}
// [END make_batch]

constexpr int64_t kSide = 32;
constexpr float kMean[] = {124, 116, 104};
constexpr float kDeviation[] = {58, 57, 59};

Frame RandomFrame(int64_t height, int64_t width, int64_t pitch) {
  std::mt19937 random(pitch);
  Frame frame = {std::vector<uint8_t>(height * pitch), height, width, pitch};
  for (uint8_t& byte : frame.bytes) byte = random();
  return frame;
}

absl::Status Preprocess(const std::vector<Frame>& frames,
                        std::vector<float>& batch) {
  std::vector<ConstView> images;
  images.reserve(frames.size());
  for (const Frame& frame : frames) {
    images.push_back(CentralPlanes(frame, kSide));
  }
  batch.resize(frames.size() * 3 * kSide * kSide);
  return MakeBatch(restride::CpuBackend(), images, ViewOf(kMean),
                   ViewOf(kDeviation),
                   ViewOf(batch).Reshape({-1, 3, kSide, kSide}));
}

TEST(ImagesTest, MatchesALoopOverThePixels) {
  const std::vector<Frame> frames = {RandomFrame(48, 64, 192),
                                     RandomFrame(37, 41, 128),
                                     RandomFrame(32, 32, 97)};
  std::vector<float> batch;
  ASSERT_EQ(Preprocess(frames, batch), absl::OkStatus());

  std::vector<float> expected;
  for (const Frame& frame : frames) {
    for (int plane = 0; plane < 3; ++plane) {
      for (int64_t i = 0; i < kSide * kSide; ++i) {
        const int64_t y = (frame.height - kSide) / 2 + i / kSide;
        const int64_t x = (frame.width - kSide) / 2 + i % kSide;
        const float value = frame.bytes[y * frame.pitch + 3 * x + 2 - plane];
        expected.push_back((value - kMean[plane]) / kDeviation[plane]);
      }
    }
  }
  EXPECT_EQ(batch, expected);
}

TEST(ImagesTest, RefusesATruncatedFrame) {
  Frame frame = RandomFrame(48, 64, 192);
  frame.bytes.pop_back();
  std::vector<float> batch;
  EXPECT_FALSE(Preprocess({frame}, batch).ok());
  EXPECT_EQ(batch, std::vector<float>(batch.size()));
}

}  // namespace
