#include "restride/testing/contents.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "restride/cpu/reference/address.h"
#include "restride/kernels/indexing.h"
#include "restride/shape/odometer.h"
#include "restride/shape/status.h"

namespace restride::test {

DType DrawRealDType(Random& random) {
  while (true) {
    const DType dtype = AllDTypes()[random.Below(kNumDTypes)];
    if (!IsComplex(dtype)) return dtype;
  }
}

void ForEachElement(const View& view,
                    absl::FunctionRef<void(std::byte*)> visit) {
  for (Odometer at(view.shape()); !at.done(); at.Next()) {
    visit(reference::Address(view, at.index()));
  }
}

void DrawContents(Case& c, int operand) {
  const View view = c.Contents(operand);
  const int64_t width = view.element_bytes();
  const int64_t count = view.storage_bytes() / width;
  // Drawing is slow, so the storage is made of random stretches of a pool.
  const int64_t pooled = std::min<int64_t>(count, 512);
  const Bytes pool = DrawElements(view.dtype(), pooled, c.random().engine());
  for (int64_t done = 0; done < count;) {
    const int64_t first = c.random().Below(pooled);
    const int64_t length = std::min(pooled - first, count - done);
    std::memcpy(view.storage() + done * width, &pool[first * width],
                length * width);
    done += length;
  }
}

int AddElements(Case& c, DType dtype, const Bytes& elements) {
  const auto count = static_cast<int64_t>(elements.size()) / SizeOf(dtype);
  const int operand = c.Add(dtype, *Layout::RowMajor({count}));
  std::memcpy(c.Contents(operand).data(), elements.data(), elements.size());
  return operand;
}

absl::Status WithScratch(const Backend& on, int64_t num_indices, int skew,
                         absl::FunctionRef<absl::Status(const View&)> scatter) {
  RESTRIDE_ASSIGN_OR_RETURN(const int64_t bytes,
                            ScatterScratchBytes(on, num_indices));
  if (bytes == 0) return scatter(View());
  RESTRIDE_ASSIGN_OR_RETURN(void* memory, on.Allocate(skew + bytes));
  absl::Status status =
      scatter(View(static_cast<std::byte*>(memory) + skew, bytes, DType::kU8,
                   Layout::RowMajor({bytes}), on.device()));
  status.Update(on.Synchronize());
  on.Deallocate(memory);
  return status;
}

}  // namespace restride::test
