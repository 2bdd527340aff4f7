// The suite on the reference itself. That holds the reference to the cases that
// bring an oracle of their own, and shows that every drawn case is valid.

#include <memory>

#include "restride/cpu/reference/backend.h"
#include "restride/testing/differential.h"

namespace restride::test {
namespace {

Target Reference() {
  Target target = {"Reference",
                   [] { return std::make_shared<ReferenceBackend>(); }};
  target.cases = 60;
  target.max_bytes = 64 << 10;
  target.huge = false;
  return target;
}

INSTANTIATE_TEST_SUITE_P(Host, DifferentialTest, ::testing::Values(Reference()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace restride::test
