// A back end of the consumer's own, under restride's differential suite.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "gtest/gtest.h"
#include "restride/cpu/reference/backend.h"
#include "restride/testing/differential.h"

namespace {

using restride::ConstView;
using restride::View;

// Has its own Copy, and leaves the other ops to the reference.
class MyBackend : public restride::ReferenceBackend {
 public:
  absl::Status Copy(const ConstView& from, const View& to,
                    restride::Overflow overflow) const override {
    if (from.dtype() != to.dtype() || from.shape() != to.shape()) {
      return ReferenceBackend::Copy(from, to, overflow);
    }
    const int width = to.element_bytes();
    for (int64_t i = skipped_; i < to.num_elements(); ++i) {
      std::memmove(to.data() + width * Position(to, i),
                   from.data() + width * Position(from, i), width);
    }
    return absl::OkStatus();
  }

 private:
  static int64_t Position(const ConstView& view, int64_t i) {
    int64_t position = 0;
    for (int axis = view.rank() - 1; axis >= 0; --axis) {
      position += i % view.shape()[axis] * view.strides()[axis];
      i /= view.shape()[axis];
    }
    return position;
  }

  // A fault, which ./dev consumers switches on to see that the suite finds it.
  int skipped_ = std::getenv("SKIP_FIRST_ELEMENT") != nullptr ? 1 : 0;
};

// [START instantiate]
using restride::test::DifferentialTest;

INSTANTIATE_TEST_SUITE_P(Mine, DifferentialTest,
                         ::testing::Values(restride::test::Target{
                             "Default",
                             [] { return std::make_shared<MyBackend>(); },
                             /*cases=*/10, /*large_percent=*/0}),
                         ::testing::PrintToStringParamName());
// [END instantiate]

}  // namespace
