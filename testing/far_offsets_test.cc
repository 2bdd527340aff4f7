// The differential suite with its operands spread over sparse mappings, so that
// small cases of every op have offsets past 2^31 and 2^32.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "restride/cpu/backend.h"
#include "restride/cpu/reference/backend.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/host_backend.h"
#include "restride/kernels/indexing.h"
#include "restride/testing/differential.h"
#include "restride/testing/emulator/emulator.h"
#include "restride/testing/mapping.h"
#include "restride/testing/random.h"

namespace restride::test {
namespace {

// Each step along a stretched axis touches a page of its own.
constexpr int64_t kMaxSteps = 300;
constexpr size_t kMaxSpreadOperands = 12;

// Strides and addresses keep their remainders by this, and so their alignment.
constexpr int64_t kPeriod = 4096;

// Far copies of the operands of one call.
class Spread {
 public:
  explicit Spread(int64_t seed) : random_(seed) {}

  ConstView Source(const ConstView& view) {
    return Stretch(view) ? copies_.back() : view;
  }
  View Destination(const View& view) {
    if (!Stretch(view)) return view;
    written_.emplace_back(copies_.back(), view);
    return copies_.back();
  }
  std::vector<ConstView> Sources(absl::Span<const ConstView> views) {
    return Each(views, &Spread::Source);
  }
  std::vector<View> Destinations(absl::Span<const View> views) {
    return Each(views, &Spread::Destination);
  }

  // Copies the destinations back, and passes on the call's status.
  absl::Status Finish(absl::Status status) const {
    for (const auto& [copy, view] : written_) Move(copy, view);
    return status;
  }

 private:
  static void Move(const ConstView& from, const View& to) {
    EXPECT_EQ(ReferenceBackend().Copy(from, to, Overflow::kIeee),
              absl::OkStatus());
  }

  template <typename AnyView>
  std::vector<AnyView> Each(absl::Span<const AnyView> views,
                            AnyView (Spread::*spread)(const AnyView&)) {
    std::vector<AnyView> result(views.begin(), views.end());
    for (AnyView& view : result) {
      if (static_cast<size_t>(random_.Below(views.size())) < kMaxSpreadOperands)
        view = (this->*spread)(view);
    }
    return result;
  }

  // Most often adds a copy of `view` that reaches far along one short axis.
  bool Stretch(const ConstView& view) {
    if (view.num_elements() == 0 || random_.Percent(15)) return false;
    std::vector<int> axes;
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (view.shape()[axis] > 1 && view.shape()[axis] <= kMaxSteps)
        axes.push_back(axis);
    }
    if (axes.empty()) return false;
    const int axis =
        random_.Percent(50) ? axes.front() : axes[random_.Below(axes.size())];

    // In bytes or in elements, and by all steps together or by each of a few.
    int64_t reach = int64_t{1} << random_.Pick({31, 32});
    if (random_.Percent(50)) reach /= view.element_bytes();
    const int64_t steps = view.shape()[axis] - 1;
    if (steps > 4 || random_.Percent(50)) reach /= steps;
    const int64_t added =
        (std::max(reach, view.layout().span_end()) / kPeriod + 1) * kPeriod;
    Dims strides(view.strides().begin(), view.strides().end());
    strides[axis] += strides[axis] < 0 ? -added : added;

    const Layout layout = *Layout::Covering(view.shape(), strides);
    const int64_t bytes = layout.span_end() * view.element_bytes();
    const auto skew = reinterpret_cast<uintptr_t>(view.span_begin()) % kPeriod;
    const auto memory = MapGuarded(skew + bytes, Guard::kBefore);
    EXPECT_EQ(memory.status(), absl::OkStatus());
    if (!memory.ok()) return false;
    owners_.push_back(*memory);
    copies_.emplace_back(static_cast<std::byte*>(memory->get()) + skew, bytes,
                         view.dtype(), layout);
    Move(view, copies_.back());
    return true;
  }

  Random random_;
  std::vector<std::shared_ptr<void>> owners_;
  std::vector<View> copies_;
  std::vector<std::pair<View, View>> written_;
};

// Passes each call on, spread out, to a back end that takes host memory and has
// written its results when it returns.
class FarBackend final : public HostBackend {
 public:
  explicit FarBackend(std::shared_ptr<const Backend> on) : on_(std::move(on)) {}

  absl::Status Copy(const ConstView& from, const View& to,
                    Overflow overflow) const override {
    Spread far(to.storage_bytes());
    const ConstView source = far.Source(from);
    return far.Finish(on_->Copy(source, far.Destination(to), overflow));
  }
  absl::Status CopyMany(absl::Span<const ConstView> from,
                        absl::Span<const View> to,
                        Overflow overflow) const override {
    Spread far(to.empty() ? 0 : to[0].storage_bytes());
    const std::vector<ConstView> sources = far.Sources(from);
    return far.Finish(on_->CopyMany(sources, far.Destinations(to), overflow));
  }
  absl::Status Join(absl::Span<const ConstView> pieces, JoinAxis along,
                    const View& whole, Overflow overflow) const override {
    along.alike = false;  // Each piece is spread in its own way.
    Spread far(whole.storage_bytes());
    const std::vector<ConstView> sources = far.Sources(pieces);
    return far.Finish(
        on_->Join(sources, along, far.Destination(whole), overflow));
  }
  absl::Status Split(const ConstView& whole, JoinAxis along,
                     absl::Span<const View> pieces) const override {
    along.alike = false;  // Each piece is spread in its own way.
    Spread far(whole.storage_bytes());
    const ConstView source = far.Source(whole);
    return far.Finish(on_->Split(source, along, far.Destinations(pieces)));
  }
  absl::Status Fill(const ElementBits& value,
                    absl::Span<const View> to) const override {
    Spread far(to.empty() ? 0 : to[0].storage_bytes());
    return far.Finish(on_->Fill(value, far.Destinations(to)));
  }
  absl::Status Binary(BinaryOp op, const ConstView& a, const ConstView& b,
                      const View& out) const override {
    Spread far(out.storage_bytes());
    const std::vector<ConstView> in = far.Sources({a, b});
    return far.Finish(on_->Binary(op, in[0], in[1], far.Destination(out)));
  }
  absl::Status Gather(const ConstView& table, const ConstView& indices,
                      const Indexing& indexing, const ElementBits& fill,
                      const View& out) const override {
    Spread far(out.storage_bytes());
    const std::vector<ConstView> in = far.Sources({table, indices});
    return far.Finish(
        on_->Gather(in[0], in[1], indexing, fill, far.Destination(out)));
  }
  absl::Status Scatter(const ConstView& values, const ConstView& indices,
                       const Indexing& indexing, const ScatterMode& mode,
                       const View& table) const override {
    Spread far(table.storage_bytes());
    const std::vector<ConstView> in = far.Sources({values, indices});
    return far.Finish(
        on_->Scatter(in[0], in[1], indexing, mode, far.Destination(table)));
  }
  absl::StatusOr<size_t> ScatterScratchBytes(
      int64_t num_indices) const override {
    return on_->ScatterScratchBytes(num_indices);
  }
  absl::Status Synchronize() const override { return on_->Synchronize(); }

 private:
  std::shared_ptr<const Backend> on_;
};

Target Far(const char* name,
           const std::function<std::shared_ptr<const Backend>()>& make) {
  Target target = {name, [=] { return std::make_shared<FarBackend>(make()); }};
  target.cases = 40;
  target.large_percent = 30;
  target.max_bytes = 256 << 10;
  target.huge = false;
  return target;
}

Target OnCpu(const char* name, int64_t cache_bytes) {
  CpuOptions options;
  options.threads = 2;
  options.cache_bytes = cache_bytes;
  options.bytes_per_thread = 16 << 10;
  return Far(name, [=] { return std::make_shared<CpuBackend>(options); });
}

Target OnEmulator(const char* name, const gpu::Tuning& tuning) {
  return Far(name, [=] {
    gpu::EmulatorOptions options;
    options.device = {};
    return std::make_shared<GpuBackend>(gpu::MakeEmulator(options), nullptr,
                                        tuning);
  });
}

// A short list of indices is repeated for several rows, whose offsets are then
// as far apart as the rows are.
TEST(FarOffsetsTest, TheCpuGathersAlongShortRowsThatLieFarApart) {
  constexpr int64_t kRows = 8;
  constexpr int64_t kPitch = (int64_t{1} << 31) + kPeriod;
  const auto memory = MapGuarded(kRows * kPitch, Guard::kBefore);
  ASSERT_EQ(memory.status(), absl::OkStatus());
  auto* const bytes = static_cast<uint8_t*>(memory->get());
  std::vector<int32_t> places(100);
  std::vector<uint8_t> expected;
  for (int64_t row = 0; row < kRows; ++row) {
    for (int32_t i = 0; i < 100; ++i) {
      places[i] = i * 7 % 16;
      expected.push_back(static_cast<uint8_t>(1 + 16 * row + places[i]));
      bytes[row * kPitch + places[i]] = expected.back();
    }
  }
  const ConstView table(bytes, kRows * kPitch, DType::kU8,
                        Layout::Strided({kRows, 16}, {kPitch, 1}));
  std::vector<uint8_t> actual(expected.size());
  EXPECT_EQ(Gather(CpuBackend(), table, ViewOf(places), 1,
                   ViewOf(actual).Reshape({kRows, -1})),
            absl::OkStatus());
  EXPECT_EQ(actual, expected);
}

INSTANTIATE_TEST_SUITE_P(
    Far, DifferentialTest,
    ::testing::Values(OnCpu("Cpu", /*cache_bytes=*/0),
                      OnCpu("CpuStreaming", /*cache_bytes=*/1),
                      OnEmulator("Emulator", {}),
                      OnEmulator("EmulatorEagerTiles", gpu::EagerTiles())),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace restride::test
