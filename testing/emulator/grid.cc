#include "restride/testing/emulator/grid.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "restride/gpu/kernel.h"
#include "restride/testing/emulator/fiber.h"
#include "restride/testing/emulator/machine.h"
#include "restride/testing/emulator/observer.h"

namespace restride::gpu::on_emulator {

Machine machine = {};

namespace {

// Heap blocks of exactly the size asked for, so that AddressSanitizer sees an
// access one byte past the end.
using HeapBlock = std::unique_ptr<char[]>;
static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= 16);

// Fibers take unstarted threads one after another, and a fiber stays with a
// thread only once that waits at a barrier. A kernel without barriers is
// therefore a plain loop on one fiber.
class Grid {
 public:
  Grid(const Launch& launch, const Kernel& kernel, Schedule schedule,
       uint64_t seed, Observer* observer)
      : launch_(launch),
        kernel_(kernel),
        schedule_(schedule),
        observer_(observer),
        random_(seed),
        args_(new char[launch.args_bytes]),
        shared_(new char[launch.shared_bytes]),
        order_(launch.threads) {
    std::memcpy(args_.get(), launch.args, launch.args_bytes);
    std::iota(order_.begin(), order_.end(), 0);
    if (schedule == Schedule::kReverse) {
      std::reverse(order_.begin(), order_.end());
    }
  }

  absl::Status Run() {
    running = this;
    machine = {};
    machine.threads.x = launch_.threads;
    machine.blocks.x = launch_.blocks;
    machine.shared = shared_.get();
    machine.shared_bytes = launch_.shared_bytes;
    if (observer_ != nullptr) observer_->BeginLaunch(launch_, kernel_);

    const uint64_t step = BlockStep();
    uint64_t block = schedule_ == Schedule::kForward ? 0 : step;
    for (uint32_t i = 0; i < launch_.blocks && fault_.ok(); ++i) {
      RunBlock(block);
      block = (block + step) % launch_.blocks;
    }
    running = nullptr;
    return fault_;
  }

  bool WaitAtBarrier(Site site, bool flag) {
    waiting_flag_ |= flag;
    if (waiting_.empty()) barrier_ = site;
    if (site.line != barrier_.line ||
        (site.file != barrier_.file &&
         std::strcmp(site.file, barrier_.file) != 0)) {
      Fault(site, absl::StrCat("divergent barrier: others wait at line ",
                               barrier_.line));
    }
    waiting_.push_back({fiber_, machine.thread.x});
    fiber_->Suspend();
    return released_flag_;
  }

  void Observe(const Access& access) { observer_->OnAccess(access); }

  void Fault(Site site, absl::string_view what) {
    fault_.Update(absl::InternalError(absl::StrCat(
        "Kernel ", kernel_.name, ", block ", machine.block.x, ", thread ",
        machine.thread.x, ", at ", site.file, ":", site.line, ": ", what)));
  }

  static inline Grid* running = nullptr;

 private:
  struct Waiter {
    Fiber* fiber;
    uint32_t thread;
  };

  // Stepping by this, modulo the size of the grid, visits each block once.
  uint64_t BlockStep() {
    if (schedule_ == Schedule::kForward) return 1;
    if (schedule_ == Schedule::kReverse) return launch_.blocks - 1;
    uint64_t step = random_() % launch_.blocks;
    while (std::gcd(step, uint64_t{launch_.blocks}) != 1) ++step;
    return step;
  }

  void RunBlock(uint32_t block) {
    const Observer::Interest interest = observer_ == nullptr
                                            ? Observer::Interest::kRun
                                            : observer_->BeginBlock(block);
    if (interest == Observer::Interest::kSkip) return;
    machine.observed = interest == Observer::Interest::kWatch;
    machine.block.x = block;
    FillSharedWithGarbage();

    started_ = 0;
    Shuffle(order_);
    while (started_ < order_.size()) Resume(TakeIdleFiber());
    while (!waiting_.empty()) ReleaseBarrier();
    if (machine.observed) observer_->EndBlock();
  }

  // After a fault too, so that every fiber comes back to the pool.
  void ReleaseBarrier() {
    if (waiting_.size() != launch_.threads) {
      machine.thread.x = waiting_.front().thread;
      Fault(barrier_, absl::StrCat("divergent barrier: only ", waiting_.size(),
                                   " of ", launch_.threads, " threads arrive"));
    }
    if (machine.observed) observer_->OnBarrier();
    released_.swap(waiting_);
    waiting_.clear();
    released_flag_ = std::exchange(waiting_flag_, false);
    Shuffle(released_);
    for (const Waiter& waiter : released_) {
      machine.thread.x = waiter.thread;
      Resume(waiter.fiber);
    }
  }

  // Different for each block, so that what the last one left is of no use.
  void FillSharedWithGarbage() {
    constexpr size_t kPieceBytes = 4096;
    static const char* const kGarbage = [] {
      char* garbage = new char[2 * kPieceBytes];
      std::generate_n(garbage, 2 * kPieceBytes, std::mt19937());
      return garbage;
    }();
    for (size_t at = 0; at < launch_.shared_bytes; at += kPieceBytes) {
      std::memcpy(&shared_[at], kGarbage + random_() % kPieceBytes,
                  std::min(kPieceBytes, launch_.shared_bytes - at));
    }
  }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    if (schedule_ != Schedule::kRandom) return;
    std::shuffle(items.begin(), items.end(), random_);
  }

  void Resume(Fiber* fiber) {
    fiber_ = fiber;
    fiber->Resume();
  }

  static std::vector<Fiber*>& IdleFibers() {
    static auto* const fibers = new std::vector<Fiber*>;
    return *fibers;
  }

  Fiber* TakeIdleFiber() {
    if (IdleFibers().empty()) return new Fiber(FiberMain, waiting_.size());
    Fiber* fiber = IdleFibers().back();
    IdleFibers().pop_back();
    return fiber;
  }

  static void FiberMain() {
    while (true) {
      Grid& grid = *running;
      const auto run_thread =
          static_cast<const Entry*>(grid.kernel_.entry)->run_thread;
      while (grid.started_ < grid.order_.size()) {
        machine.thread.x = grid.order_[grid.started_++];
        run_thread(grid.args_.get());
      }
      IdleFibers().push_back(grid.fiber_);
      grid.fiber_->Suspend();
    }
  }

  const Launch& launch_;
  const Kernel& kernel_;
  const Schedule schedule_;
  Observer* const observer_;
  std::mt19937_64 random_;
  const HeapBlock args_;
  const HeapBlock shared_;

  std::vector<uint32_t> order_;  // In which the block's threads start.
  size_t started_ = 0;
  Fiber* fiber_ = nullptr;  // The one that is running.
  std::vector<Waiter> waiting_;
  std::vector<Waiter> released_;
  bool waiting_flag_ = false;
  bool released_flag_ = false;
  Site barrier_ = {};  // Where the first of waiting_ waits.
  absl::Status fault_;
};

std::string DescribeIllegal(Operation operation, uintptr_t address,
                            size_t bytes) {
  const std::string access = absl::StrCat(bytes, "-byte access");
  if (address % bytes != 0) {
    return absl::StrCat("misaligned ", access, " at 0x", absl::Hex(address));
  }
  if (!IsShared(operation)) {
    return absl::StrCat("global ", access, " to shared memory");
  }
  const auto offset = static_cast<intptr_t>(
      address - reinterpret_cast<uintptr_t>(machine.shared));
  return absl::StrCat(access, " at offset ", offset, " is outside the ",
                      machine.shared_bytes, " bytes of shared memory");
}

}  // namespace

bool WaitAtBarrier(Site site, bool flag) {
  return Grid::running->WaitAtBarrier(site, flag);
}

bool Inspect(Operation operation, uintptr_t address, size_t bytes, Site site,
             bool legal) {
  if (legal) {
    Grid::running->Observe({operation, machine.thread.x, address, bytes, site});
  } else {
    Grid::running->Fault(site, DescribeIllegal(operation, address, bytes));
  }
  return legal;
}

absl::Status RunGrid(const Launch& launch, const Kernel& kernel,
                     Schedule schedule, uint64_t seed, Observer* observer) {
  return Grid(launch, kernel, schedule, seed, observer).Run();
}

}  // namespace restride::gpu::on_emulator
