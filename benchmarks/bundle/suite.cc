#include "restride/benchmarks/bundle/suite.h"

#include <iostream>

#include "gtest/gtest.h"

int RestrideSuite(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  const auto& run = *::testing::UnitTest::GetInstance();
  if (run.test_to_run_count() > 0 && run.skipped_test_count() == 0) {
    return status;
  }
  std::cout << "FAILED: " << run.test_to_run_count()
            << " tests were chosen, and " << run.skipped_test_count()
            << " skipped\n";
  return 1;
}
