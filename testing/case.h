// One call of an op, described apart from any back end, and its check.

#ifndef RESTRIDE_TESTING_CASE_H_
#define RESTRIDE_TESTING_CASE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/view.h"
#include "restride/shape/layout.h"
#include "restride/testing/layouts.h"
#include "restride/testing/random.h"

namespace restride::test {

class Case {
 public:
  // The operands, in the order in which they were added.
  using Views = absl::Span<const View>;

  // `bytes` is roughly how much the call should move.
  Case(uint64_t seed, int64_t bytes) : random_(seed), bytes_(bytes) {}

  Random& random() { return random_; }
  int64_t Elements(DType dtype) const { return bytes_ / SizeOf(dtype) + 1; }

  // Each of these adds an operand and returns its number.
  //
  // Add gives it an allocation of its own, full of random bytes. Most often the
  // operand's ends are the allocation's, so that a sanitizer sees any overrun;
  // else it starts a few elements, or a few odd bytes, further in.
  int Add(DType dtype, const Layout& layout);
  int Add(DType dtype, const Shape& shape, Access access) {
    return Add(dtype, DrawLayout(random_, shape, access));
  }
  // The same, but always at the start of its allocation.
  int AddAligned(DType dtype, const Layout& layout);
  // Another view of the storage of `operand`, starting from its layout.
  int AddViewOf(int operand, const Layout& layout,
                std::optional<DType> dtype = std::nullopt);
  // Right behind `operand`, the last in its allocation, which grows.
  int AddBehind(int operand, DType dtype, const Layout& layout);

  int num_operands() const { return static_cast<int>(operands_.size()); }
  const Layout& layout(int operand) const { return operands_[operand].layout; }

  // The initial contents, for a case that needs other than random bytes.
  View Contents(int operand);

  // The op and its arguments, for the report of a failure.
  std::string name;

  // Calls the op.
  std::function<absl::Status(const Backend& on, Views views)> run;

  // Writes the right answer through host views. Without it, the right answer is
  // that of `run` on the reference back end.
  std::function<void(Views views)> oracle;

  // What the call, or else Synchronize(), must return.
  absl::StatusCode code = absl::StatusCode::kOk;

  // The operands in which one NaN is as good as another.
  std::vector<int> computed;

  // Runs the case and compares every byte of every allocation, gaps and sources
  // included. Returns what went wrong, or an empty string.
  std::string Check(const Backend& on) const;

  std::string ToString() const;

 private:
  using Buffer = std::vector<std::byte>;
  struct Placed {
    size_t buffer;
    int64_t storage_start;  // Bytes into the buffer.
    int64_t storage_bytes;
    DType dtype;
    Layout layout;
  };

  // Adds an operand whose storage starts `skip` bytes past the buffer's end.
  int Append(size_t buffer, int64_t skip, DType dtype, const Layout& layout,
             int64_t spare_elements);
  std::vector<View> ViewsIn(absl::Span<std::byte* const> buffers,
                            Device device) const;
  std::vector<View> ViewsIn(std::vector<Buffer>& buffers) const;

  // Replaces `buffers` with what the call leaves in them. Returns a failure to
  // allocate or transfer, and puts the call's own status in `outcome`.
  absl::Status RunOn(const Backend& on, std::vector<Buffer>& buffers,
                     absl::Status& outcome) const;
  void ForgiveNans(std::vector<Buffer>& actual,
                   std::vector<Buffer>& expected) const;

  Random random_;
  int64_t bytes_;
  std::vector<Buffer> buffers_;
  std::vector<Placed> operands_;
};

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_CASE_H_
