#include "restride/gpu/backend.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/select/map.h"
#include "restride/gpu/select/plan_cache.h"
#include "restride/gpu/select/selector.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/plan/plan.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

void AddMove(gpu::Selector& selector, plan::Nest<1> nest, DType from, DType to,
             Overflow overflow) {
  if (from != to) {
    gpu::MapWork cast = gpu::MapWork::Cast(nest, from, to, overflow);
    selector.AddMap(cast);
  } else if (nest.from[0] != nest.to) {  // Else they are one view.
    selector.AddCopy(nest, SizeOf(to));
  }
}

}  // namespace

GpuBackend::GpuBackend(std::shared_ptr<const gpu::Runtime> runtime,
                       gpu::Stream stream, const gpu::Tuning& tuning)
    : runtime_(std::move(runtime)),
      stream_(stream),
      tuning_(tuning),
      tuning_status_(Validate(tuning)),
      plans_(std::make_shared<gpu::PlanCache>()) {}

GpuBackend GpuBackend::OnStream(gpu::Stream stream) const {
  GpuBackend backend = *this;
  backend.stream_ = stream;
  return backend;
}

template <typename Add>
absl::Status GpuBackend::Select(Add add) const {
  RESTRIDE_RETURN_IF_ERROR(Begin());
  const auto run = [this](const gpu::Launch& launch) {
    return runtime_->Run(launch, stream_);
  };
  gpu::Selector selector(runtime_->limits(), tuning_, *plans_, run, notes_);
  RESTRIDE_RETURN_IF_ERROR(add(selector));
  return selector.Finish();
}

absl::Status GpuBackend::Copy(const ConstView& from, const View& to,
                              Overflow overflow) const {
  return GpuBackend::CopyMany({&from, 1}, {&to, 1}, overflow);
}

absl::Status GpuBackend::CopyMany(absl::Span<const ConstView> from,
                                  absl::Span<const View> to,
                                  Overflow overflow) const {
  return Select([&](gpu::Selector& selector) -> absl::Status {
    for (size_t i = 0; i < to.size(); ++i) {
      if (to[i].num_elements() == 0) continue;
      AddMove(selector, plan::PlanCopy(from[i], to[i]), from[i].dtype(),
              to[i].dtype(), overflow);
    }
    return absl::OkStatus();
  });
}

absl::Status GpuBackend::Join(absl::Span<const ConstView> pieces,
                              JoinAxis along, const View& whole,
                              Overflow overflow) const {
  return Select([&](gpu::Selector& selector) {
    if (whole.num_elements() == 0) return absl::OkStatus();
    const plan::JoinPlan join = plan::PlanJoin(pieces, along, whole);
    if (absl::c_all_of(join.pieces, [&](const plan::JoinPlan::Piece& piece) {
          return piece.dtype == join.dtype;
        })) {
      selector.AddJoin(join);
      return absl::OkStatus();
    }
    for (size_t p = 0; p < join.pieces.size(); ++p) {
      AddMove(selector, join.PieceNest(p), join.pieces[p].dtype, join.dtype,
              overflow);
    }
    return absl::OkStatus();
  });
}

absl::Status GpuBackend::Split(const ConstView& whole, JoinAxis along,
                               absl::Span<const View> pieces) const {
  return Select([&](gpu::Selector& selector) {
    if (whole.num_elements() != 0) {
      selector.AddJoin(plan::PlanSplit(whole, along, pieces));
    }
    return absl::OkStatus();
  });
}

absl::Status GpuBackend::Fill(const ElementBits& value,
                              absl::Span<const View> to) const {
  return Select([&](gpu::Selector& selector) {
    for (const View& view : to) {
      if (view.num_elements() == 0) continue;
      plan::Nest<1> nest = plan::PlanFill(view);
      selector.AddFill(nest, view.element_bytes(), value);
    }
    return absl::OkStatus();
  });
}

absl::Status GpuBackend::Binary(BinaryOp op, const ConstView& a,
                                const ConstView& b, const View& out) const {
  return Select([&](gpu::Selector& selector) {
    if (out.num_elements() != 0) {
      gpu::MapWork work = gpu::MapWork::Binary(
          plan::PlanBinary(a, b, out), op, a.dtype(), runtime_->error_record());
      selector.AddMap(work);
    }
    return absl::OkStatus();
  });
}

absl::Status GpuBackend::Synchronize() const {
  RESTRIDE_RETURN_IF_ERROR(runtime_->Synchronize(stream_));
  return runtime_->TakeDataError();
}

absl::StatusOr<void*> GpuBackend::Allocate(size_t bytes) const {
  return runtime_->Allocate(bytes);
}

void GpuBackend::Deallocate(void* memory) const {
  runtime_->Deallocate(memory);
}

absl::Status GpuBackend::Upload(const void* host, void* to,
                                size_t bytes) const {
  return runtime_->Upload(host, to, bytes, stream_);
}

absl::Status GpuBackend::Download(const void* from, void* host,
                                  size_t bytes) const {
  return runtime_->Download(from, host, bytes, stream_);
}

}  // namespace restride
