#include "restride/testing/differential.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace restride::test {
namespace {

constexpr int64_t kLargeBytes = int64_t{64} << 10;

std::optional<int64_t> Setting(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return std::nullopt;
  int64_t value = 0;
  EXPECT_TRUE(absl::SimpleAtoi(text, &value)) << name << " must be a number";
  return value;
}

// FNV-1a. Unlike std::hash and absl::Hash, it is the same everywhere.
uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) {
    hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  }
  return hash;
}

int64_t DrawBytes(Random& random, const Target& target) {
  const int64_t most = std::max<int64_t>(
      1, Setting("RESTRIDE_MAX_BYTES").value_or(target.max_bytes));
  const int64_t large = std::min(kLargeBytes, most);
  if (random.Percent(
          Setting("RESTRIDE_LARGE_PERCENT").value_or(target.large_percent))) {
    return random.LogUniform(large, most);
  }
  return random.LogUniform(std::min<int64_t>(random.Pick({1, 64, 1024}), large),
                           large);
}

}  // namespace

bool MaySkip(const absl::Status& made) {
  return absl::IsUnavailable(made) &&
         Setting("RESTRIDE_REQUIRE_GPU").value_or(0) == 0;
}

void DifferentialTest::SetUp() {
  absl::StatusOr<std::shared_ptr<const Backend>> made = GetParam().make();
  if (MaySkip(made.status())) GTEST_SKIP() << made.status();
  ASSERT_TRUE(made.ok()) << made.status();
  backend_ = *std::move(made);
}

void DifferentialTest::CheckRandomCases(
    absl::FunctionRef<void(Case&)> draw) const {
  const char* test =
      ::testing::UnitTest::GetInstance()->current_test_info()->name();
  const int64_t seed = Setting("RESTRIDE_SEED").value_or(0);
  const std::optional<int64_t> only = Setting("RESTRIDE_CASE");
  const int64_t end =
      only ? *only + 1 : Setting("RESTRIDE_CASES").value_or(GetParam().cases);
  for (int64_t i = only.value_or(0); i < end; ++i) {
    Random seeds(StableHash(absl::StrCat(test, " ", seed, " ", i)));
    const int64_t bytes = DrawBytes(seeds, GetParam());
    Case drawn(seeds.engine()(), bytes);
    draw(drawn);
    const std::string fault = drawn.Check(backend());
    ASSERT_TRUE(fault.empty())
        << fault << "\nRESTRIDE_SEED=" << seed << " RESTRIDE_CASE=" << i << ": "
        << drawn.ToString();
  }
}

void DifferentialTest::Check(const Case& fixed) const {
  const std::string fault = fixed.Check(backend());
  EXPECT_TRUE(fault.empty()) << fault << "\n" << fixed.ToString();
}

bool DifferentialTest::RunsHugeCases() {
  return GetParam().huge && Setting("RESTRIDE_HUGE").value_or(0) != 0;
}

}  // namespace restride::test
