// The differential suite: every op, on seeded random layouts, against the
// reference. To run it on a back end, link //testing:differential and write
//
//   namespace restride::test {
//   INSTANTIATE_TEST_SUITE_P(Mine, DifferentialTest,
//                            ::testing::Values(Target{"Default", MakeMine}),
//                            ::testing::PrintToStringParamName());
//   }
//
// docs/testing.md lists the environment variables that change a run.

#ifndef RESTRIDE_TESTING_DIFFERENTIAL_H_
#define RESTRIDE_TESTING_DIFFERENTIAL_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <ostream>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "restride/kernels/backend.h"
#include "restride/testing/case.h"

namespace restride::test {

// A back end to test, and how hard.
struct Target {
  // Letters, digits and underscores. It is part of each case's seed, so that
  // two targets see different cases.
  std::string name;

  // Called for each test. kUnavailable means that the device is absent.
  std::function<absl::StatusOr<std::shared_ptr<const Backend>>()> make;

  // The random cases of each test. Most are under 64 KiB, and `large_percent`
  // of them are from there up to `max_bytes`.
  int cases = 200;
  int large_percent = 6;
  int64_t max_bytes = int64_t{4} << 20;

  // Whether RESTRIDE_HUGE applies. Not for a back end that would take hours.
  bool huge = true;

  friend void PrintTo(const Target& target, std::ostream* stream) {
    *stream << target.name;
  }
};

// Whether a test may skip for this failure to make its back end.
bool MaySkip(const absl::Status& made);

class DifferentialTest : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  const Backend& backend() const { return *backend_; }

  // Checks the cases that `draw` fills in, and stops at the first that fails.
  void CheckRandomCases(absl::FunctionRef<void(Case&)> draw) const;

  // Checks one case that was written by hand.
  void Check(const Case& fixed) const;

  // Whether to run the cases of several GiB.
  static bool RunsHugeCases();

 private:
  std::shared_ptr<const Backend> backend_;
};

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_DIFFERENTIAL_H_
