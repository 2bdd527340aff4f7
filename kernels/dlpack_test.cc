#include "restride/kernels/dlpack.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace restride {
namespace {

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

// Another library's f32 tensor. With no strides given, they are null.
struct Foreign {
  explicit Foreign(std::vector<int64_t> extents,
                   std::vector<int64_t> steps = {})
      : shape(std::move(extents)), strides(std::move(steps)) {
    managed.version = {1, 0};
    tensor = {bytes,
              {kDLCPU, 0},
              static_cast<int>(shape.size()),
              {kDLFloat, 32, 1},
              shape.data(),
              strides.empty() ? nullptr : strides.data(),
              0};
  }

  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  alignas(16) std::byte bytes[256] = {};
  DLManagedTensorVersioned managed = {};
  DLTensor& tensor = managed.dl_tensor;
};

testing::AssertionResult Refused(const ConstView& view, const char* words) {
  const std::string message(view.status().message());
  if (message.find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << view.status();
}

TEST(DLPackImport, AddsTheOffsetAndTrustsNoAlignment) {
  Foreign x({2, 3}, {4, 1});
  x.tensor.data = x.bytes + 1;
  x.tensor.byte_offset = 6;
  const View view = DLPackDestination(x.managed);
  EXPECT_EQ(view.data(), x.bytes + 7);
  EXPECT_EQ(view.layout(), *Layout::Strided({2, 3}, {4, 1}));
}

TEST(DLPackImport, NullStridesAreRowMajor) {
  EXPECT_EQ(DLPackSource(Foreign({2, 3, 4}).managed).layout(),
            *Layout::RowMajor({2, 3, 4}));
  const ConstView scalar = DLPackSource(Foreign({}).managed);
  EXPECT_EQ(scalar.rank(), 0);
  EXPECT_EQ(scalar.storage_bytes(), 4);
}

TEST(DLPackImport, TheStorageIsTheSpanThatTheElementsCover) {
  Foreign x({3, 2}, {-5, 2});
  x.tensor.byte_offset = 48;
  const ConstView view = DLPackSource(x.tensor);
  EXPECT_EQ(view.data(), x.bytes + 48);
  EXPECT_EQ(view.storage(), x.bytes + 8);
  EXPECT_EQ(view.storage_bytes(), 13 * 4);
  EXPECT_TRUE(view.AsStrided({13}, {1}, ElementOffset(0)).ok());
  EXPECT_FALSE(view.AsStrided({14}, {1}, ElementOffset(0)).ok());
}

TEST(DLPackImport, OnlyAnEmptyTensorMayBeNull) {
  Foreign empty({3, 0}, {-7, 1});
  EXPECT_TRUE(DLPackDestination(empty.managed).ok());
  empty.tensor.data = nullptr;
  empty.tensor.byte_offset = 8;
  EXPECT_EQ(DLPackDestination(empty.managed).shape(), Shape({3, 0}));

  for (const int64_t stride : {1, -1}) {
    Foreign x({3}, {stride});
    x.tensor.data = nullptr;
    x.tensor.byte_offset = 64;
    EXPECT_FALSE(DLPackSource(x.managed).ok());
  }
}

TEST(DLPackImport, RefusesAnotherMajorVersionUnread) {
  Foreign x({2});
  x.managed.version = {1, 99};
  EXPECT_TRUE(DLPackSource(x.managed).ok());
  x.tensor.shape = reinterpret_cast<int64_t*>(8);
  for (const uint32_t major : {0, 2}) {
    x.managed.version.major = major;
    EXPECT_TRUE(Refused(DLPackSource(x.managed), "only 1.x"));
    EXPECT_TRUE(Refused(DLPackDestination(x.managed), "only 1.x"));
  }
}

TEST(DLPackImport, AReadOnlyOrCopiedTensorIsOnlyASource) {
  Foreign x({2});
  for (const auto& [flag, words] :
       {std::pair{DLPACK_FLAG_BITMASK_READ_ONLY, "read-only"},
        {DLPACK_FLAG_BITMASK_IS_COPIED, "a copy"}}) {
    x.managed.flags = flag;
    EXPECT_TRUE(DLPackSource(x.managed).ok());
    EXPECT_TRUE(Refused(DLPackDestination(x.managed), words));
  }
}

TEST(DLPackImport, TakesExactlyTheLibrarysDTypes) {
  Foreign x({2});
  std::string taken;
  for (int code = 0; code < 256; ++code) {
    for (const int bits : {0, 1, 4, 6, 8, 12, 16, 24, 32, 64, 128, 248, 255}) {
      x.tensor.dtype = {static_cast<uint8_t>(code), static_cast<uint8_t>(bits),
                        1};
      const ConstView view = DLPackSource(x.tensor);
      if (!view.ok()) continue;
      absl::StrAppend(&taken, view.dtype(), "=", code, " ");
      EXPECT_EQ(ToDLPack(view.dtype()).code, code);
      EXPECT_EQ(ToDLPack(view.dtype()).bits, bits);
    }
  }
  // Code 8 is the e4m3 that has infinities.
  EXPECT_EQ(taken,
            "i8=0 i16=0 i32=0 i64=0 u8=1 u16=1 u32=1 u64=1 f16=2 f32=2 f64=2 "
            "bf16=4 c64=5 c128=5 bool=6 f8e4m3fn=10 f8e5m2=12 ");
  x.tensor.dtype = {kDLFloat, 32, 4};
  EXPECT_TRUE(Refused(DLPackSource(x.tensor), "4 lanes"));
  x.tensor.dtype.lanes = 0;
  EXPECT_TRUE(Refused(DLPackSource(x.tensor), "0 lanes"));
}

TEST(DLPackImport, Devices) {
  const auto on = [](DLDevice device) {
    Foreign x({2});
    x.tensor.device = device;
    const ConstView view = DLPackSource(x.tensor);
    return view.ok() ? absl::StrCat(view.device()) : "refused";
  };
  EXPECT_EQ(on({kDLCPU, 3}), "cpu:0");
  EXPECT_EQ(on({kDLCUDAHost, 1}), "cpu:0");
  EXPECT_EQ(on({kDLROCMHost, 1}), "cpu:0");
  EXPECT_EQ(on({kDLCUDAManaged, 1}), "cuda:1");
  EXPECT_EQ(on(ToDLPack(Device{DeviceKind::kCuda, 2})), "cuda:2");
  EXPECT_EQ(on(ToDLPack(Device{DeviceKind::kHip, 3})), "hip:3");
  EXPECT_EQ(on({kDLCUDA, -1}), "refused");
  EXPECT_EQ(on({kDLMetal, 0}), "refused");
}

TEST(DLPackImport, RefusesExtremeValuesWithoutOverflow) {
  using List = std::vector<int64_t>;
  constexpr int64_t k2To32 = int64_t{1} << 32;
  for (const auto& [shape, strides] :
       std::vector<std::pair<List, List>>{{{-1}, {1}},
                                          {{-1}, {}},
                                          {{kMin, 0}, {1, 1}},
                                          {{kMax}, {1}},
                                          {{kMax}, {0}},
                                          {{2}, {kMax}},
                                          {{2}, {kMin}},
                                          {{2}, {-(int64_t{1} << 58)}},
                                          {{k2To32, k2To32}, {0, 0}},
                                          {{k2To32, k2To32}, {}},
                                          {List(65, 1), {}}}) {
    EXPECT_FALSE(DLPackSource(Foreign(shape, strides).tensor).ok())
        << testing::PrintToString(shape) << testing::PrintToString(strides);
  }
  EXPECT_TRUE(DLPackSource(Foreign({1, 2}, {kMin, 1}).tensor).ok());
  EXPECT_EQ(DLPackSource(Foreign(List(64, 1), List(64, 9)).tensor).rank(), 64);

  Foreign x({2});
  x.tensor.byte_offset = ~uint64_t{0};
  EXPECT_TRUE(Refused(DLPackSource(x.tensor), "address space"));
  x.tensor.shape = nullptr;
  EXPECT_TRUE(Refused(DLPackSource(x.tensor), "null"));
  x.tensor.ndim = -1;
  EXPECT_TRUE(Refused(DLPackSource(x.tensor), "rank -1"));
}

TEST(DLPackExport, HasStridesAndRoundTrips) {
  std::vector<int16_t> values(24);
  const View dense = ViewOf(values, {DeviceKind::kHip, 1}).Reshape({2, 3, 4});
  for (const View& view : {dense, dense.Flip(1).Slice(2, {1, 4, 2})}) {
    const DLPackTensor managed = *ExportDLPack(view, nullptr);
    EXPECT_EQ(managed->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
    EXPECT_NE(managed->dl_tensor.strides, nullptr);
    const LegacyDLPackTensor legacy = *ExportLegacyDLPack(view, nullptr);
    for (const ConstView& back :
         {DLPackSource(*managed), DLPackSource(legacy->dl_tensor)}) {
      EXPECT_EQ(back.data(), view.data());
      EXPECT_EQ(back.shape(), view.shape());
      EXPECT_EQ(back.strides(), view.strides());
      EXPECT_EQ(back.dtype(), DType::kI16);
      EXPECT_EQ(back.device(), view.device());
    }
  }
  EXPECT_EQ((*ExportDLPack(dense.Slice(0, {0, 0}), nullptr))->dl_tensor.data,
            nullptr);
  EXPECT_EQ((*ExportDLPack(dense.Slice(0, {0, 1}).Flip(0), nullptr))
                ->dl_tensor.strides[0],
            12);
  EXPECT_FALSE(ExportDLPack(dense.Flip(3), nullptr).ok());
}

TEST(DLPackOwnership, TheStorageLivesAsLongAsItsLastHolder) {
  auto values = std::make_shared<std::vector<float>>(6);
  const std::weak_ptr<void> alive = values;
  const View view = ViewOf(*values);
  DLPackTensor managed = *ExportDLPack(Tensor::Adopt(view, std::move(values)));
  Tensor flipped = AdoptDLPack(std::move(managed))->Flip(0);
  EXPECT_FALSE(alive.expired());
  flipped = Tensor();
  EXPECT_TRUE(alive.expired());
}

TEST(DLPackOwnership, ARefusedTensorIsDeleted) {
  const auto values = std::make_shared<std::vector<float>>(6);
  EXPECT_FALSE(AdoptDLPack(*ExportDLPack(ViewOf(*values), values)).ok());
  EXPECT_EQ(values.use_count(), 1);
  EXPECT_FALSE(AdoptDLPack(nullptr).ok());
  Foreign without_deleter({2});
  EXPECT_TRUE(AdoptDLPack(DLPackTensor(&without_deleter.managed)).ok());
}

}  // namespace
}  // namespace restride
