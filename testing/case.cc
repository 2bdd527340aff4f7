#include "restride/testing/case.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "absl/base/config.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "restride/cpu/reference/address.h"
#include "restride/cpu/reference/backend.h"
#include "restride/shape/odometer.h"
#include "restride/shape/status.h"
#include "restride/testing/elements.h"
#include "restride/testing/mapping.h"

namespace restride::test {
namespace {

// Of a call with thousands of operands, a report lists only the first and last.
constexpr size_t kListedAtEachEnd = 8;

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
constexpr bool kHeapIsChecked = true;
#else
constexpr bool kHeapIsChecked = false;
#endif

// A process may hold only so many mappings.
constexpr size_t kMaxGuardedBuffers = 64;

// Host memory that no sanitizer watches lies against a guard page.
absl::StatusOr<std::shared_ptr<void>> Allocate(const Backend& on, size_t bytes,
                                               size_t number, Guard guard) {
  if (!kHeapIsChecked && on.device().kind == DeviceKind::kCpu &&
      number < kMaxGuardedBuffers) {
    return MapGuarded(bytes, guard);
  }
  RESTRIDE_ASSIGN_OR_RETURN(void* memory, on.Allocate(bytes));
  return std::shared_ptr<void>(memory, [&on](void* at) { on.Deallocate(at); });
}

std::string DescribeDifference(const Bytes& actual, const Bytes& expected,
                               const Bytes& initial) {
  size_t first = 0;
  size_t last = 0;
  size_t count = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    if (count++ == 0) first = i;
    last = i;
  }
  const auto at = [&](const Bytes& bytes) {
    return static_cast<int>(bytes[first]);
  };
  return absl::StrCat(count, " of ", actual.size(),
                      " bytes are wrong, from byte ", first, " to ", last,
                      "; the first was ", at(initial), ", is ", at(actual),
                      " and should be ", at(expected));
}

}  // namespace

int Case::Append(size_t buffer, int64_t skip, DType dtype, const Layout& layout,
                 int64_t spare_elements) {
  Buffer& bytes = buffers_[buffer];
  const auto old_size = static_cast<int64_t>(bytes.size());
  const int64_t storage = (layout.span_end() + spare_elements) * SizeOf(dtype);
  bytes.resize(old_size + skip + storage);
  random_.Fill(absl::MakeSpan(bytes).subspan(old_size));
  operands_.push_back({buffer, old_size + skip, storage, dtype, layout});
  return num_operands() - 1;
}

int Case::Add(DType dtype, const Layout& layout) {
  const int64_t skip = random_.Percent(12) ? random_.Uniform(1, 15) : 0;
  const int64_t lead = random_.Percent(25) ? random_.LogUniform(1, 70) : 0;
  const int64_t spare = random_.Percent(25) ? random_.LogUniform(1, 70) : 0;
  buffers_.emplace_back();
  return Append(buffers_.size() - 1, skip, dtype,
                *Layout::Strided(layout.shape(), layout.strides(),
                                 layout.offset() + lead),
                spare);
}

int Case::AddAligned(DType dtype, const Layout& layout) {
  buffers_.emplace_back();
  return Append(buffers_.size() - 1, /*skip=*/0, dtype, layout,
                /*spare_elements=*/0);
}

int Case::AddViewOf(int operand, const Layout& layout,
                    std::optional<DType> dtype) {
  Placed placed = operands_[operand];
  placed.dtype = dtype.value_or(placed.dtype);
  placed.layout = layout;
  operands_.push_back(placed);
  return num_operands() - 1;
}

int Case::AddBehind(int operand, DType dtype, const Layout& layout) {
  return Append(operands_[operand].buffer, 0, dtype, layout, 0);
}

View Case::Contents(int operand) {
  const Placed& placed = operands_[operand];
  return {buffers_[placed.buffer].data() + placed.storage_start,
          placed.storage_bytes, placed.dtype, placed.layout};
}

std::vector<View> Case::ViewsIn(absl::Span<std::byte* const> buffers,
                                Device device) const {
  std::vector<View> views;
  views.reserve(operands_.size());
  for (const Placed& placed : operands_) {
    views.emplace_back(buffers[placed.buffer] + placed.storage_start,
                       placed.storage_bytes, placed.dtype, placed.layout,
                       device);
  }
  return views;
}

std::vector<View> Case::ViewsIn(std::vector<Buffer>& buffers) const {
  std::vector<std::byte*> starts;
  starts.reserve(buffers.size());
  for (Buffer& buffer : buffers) starts.push_back(buffer.data());
  return ViewsIn(starts, Device{});
}

absl::Status Case::RunOn(const Backend& on, std::vector<Buffer>& buffers,
                         absl::Status& outcome) const {
  std::vector<std::byte*> starts(buffers.size(), nullptr);
  std::vector<std::shared_ptr<void>> owners(buffers.size());
  Random sides = random_;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].empty()) continue;
    RESTRIDE_ASSIGN_OR_RETURN(
        owners[i], Allocate(on, buffers[i].size(), i,
                            sides.Pick({Guard::kBefore, Guard::kAfter})));
    starts[i] = static_cast<std::byte*>(owners[i].get());
    RESTRIDE_RETURN_IF_ERROR(
        on.Upload(buffers[i].data(), starts[i], buffers[i].size()));
  }
  outcome = run(on, ViewsIn(starts, on.device()));
  outcome.Update(on.Synchronize());
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].empty()) continue;
    RESTRIDE_RETURN_IF_ERROR(
        on.Download(starts[i], buffers[i].data(), buffers[i].size()));
  }
  return absl::OkStatus();
}

void Case::ForgiveNans(std::vector<Buffer>& actual,
                       std::vector<Buffer>& expected) const {
  const std::vector<View> ours = ViewsIn(actual);
  const std::vector<View> right = ViewsIn(expected);
  for (const int operand : computed) {
    const DType dtype = ours[operand].dtype();
    for (Odometer at(ours[operand].shape()); !at.done(); at.Next()) {
      std::byte* a = reference::Address(ours[operand], at.index());
      const std::byte* b = reference::Address(right[operand], at.index());
      if (SameResult(dtype, a, b)) std::memcpy(a, b, SizeOf(dtype));
    }
  }
}

std::string Case::Check(const Backend& on) const {
  std::vector<Buffer> expected = buffers_;
  if (oracle) {
    oracle(ViewsIn(expected));
  } else if (const absl::Status status =
                 run(ReferenceBackend(), ViewsIn(expected));
             status.code() != code) {
    return absl::StrCat("the reference returned ", status.ToString());
  }

  std::vector<Buffer> actual = buffers_;
  absl::Status outcome;
  if (const absl::Status status = RunOn(on, actual, outcome); !status.ok()) {
    return absl::StrCat("a transfer failed: ", status.ToString());
  }
  if (outcome.code() != code) {
    return absl::StrCat("the call returned ", outcome.ToString());
  }

  if (actual != expected) ForgiveNans(actual, expected);
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    return absl::StrCat(
        "in buffer ", i, ", ",
        DescribeDifference(actual[i], expected[i], buffers_[i]));
  }
  return "";
}

std::string Case::ToString() const {
  std::string text =
      absl::StrCat(name, ", with ", operands_.size(), " operands");
  for (size_t i = 0; i < operands_.size(); ++i) {
    if (std::min(i, operands_.size() - 1 - i) >= kListedAtEachEnd) continue;
    const Placed& placed = operands_[i];
    absl::StrAppend(&text, "\n  ", i, ": ", placed.dtype, ", ", placed.layout,
                    "; storage from byte ", placed.storage_start, " of buffer ",
                    placed.buffer, " (", buffers_[placed.buffer].size(),
                    " bytes)");
  }
  return text;
}

}  // namespace restride::test
