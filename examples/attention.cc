// The data movement around grouped-query attention with a KV cache. The cache
// is [2, batch, kv_heads, capacity, dim]: the keys, and then the values. Each
// function is one op, and so one pass on any back end.

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "restride/restride.h"

namespace {

using restride::Backend;
using restride::ConstView;
using restride::View;
using restride::ViewOf;

// [START append_tokens]
// Parts the fused projection `qkv`, [batch, tokens, heads + 2 * kv_heads, dim].
// The queries become [batch, heads, tokens, dim], and the keys and values go
// straight into the cache, after its first `length` tokens.
absl::Status AppendTokens(const Backend& on, const ConstView& qkv,
                          int64_t length, const View& cache,
                          const View& queries) {
  const ConstView by_head = qkv.Permute({0, 2, 1, 3});
  if (!by_head.ok()) return by_head.status();
  const View slots = cache.Slice(3, {length, length + by_head.shape()[2]});
  return restride::Split(on, by_head, /*axis=*/1,
                         {queries, slots.Select(0, 0), slots.Select(0, 1)});
}
// [END append_tokens]

// [START read_cache]
// Gives each query head the keys and values of its group. `out` is
// [2, batch, kv_heads, heads / kv_heads, length, dim].
absl::Status ReadCache(const Backend& on, const ConstView& cache,
                       int64_t length, const View& out) {
  return restride::Copy(on, cache.Slice(3, {0, length}).Unsqueeze(3), out);
}
// [END read_cache]

// [START reorder_beams]
// For beam search: sequence i of `next` continues sequence parents[i].
absl::Status ReorderBeams(const Backend& on, const ConstView& cache,
                          int64_t length, const ConstView& parents,
                          const View& next) {
  return restride::Gather(on, cache.Slice(3, {0, length}), parents, /*axis=*/1,
                          next.Slice(3, {0, length}));
}
// [END reorder_beams]

constexpr int kBatch = 3, kHeads = 4, kKvHeads = 2, kCapacity = 8, kDim = 16;
constexpr int kGroup = kHeads / kKvHeads;
constexpr int kFusedHeads = kHeads + 2 * kKvHeads;
constexpr float kUnused = -1;

// Stands for the model's projection. No two elements are equal.
float Projected(int sequence, int token, int fused_head, int dim) {
  return ((sequence * 100 + token) * kFusedHeads + fused_head) * kDim + dim;
}

// What the cache should hold, for the given sequences: their first `length`
// tokens out of `capacity`, with each head `repeats` times.
std::vector<float> ExpectedCache(const std::vector<int32_t>& sequences,
                                 int length, int capacity, int repeats) {
  std::vector<float> cache;
  for (const int first_head : {kHeads, kHeads + kKvHeads}) {
    for (const int sequence : sequences) {
      for (int head = 0; head < kKvHeads * repeats; ++head) {
        for (int i = 0; i < capacity * kDim; ++i) {
          const float value = Projected(sequence, i / kDim,
                                        first_head + head / repeats, i % kDim);
          cache.push_back(i / kDim < length ? value : kUnused);
        }
      }
    }
  }
  return cache;
}

class AttentionTest : public ::testing::Test {
 protected:
  static View CacheOf(std::vector<float>& storage) {
    return ViewOf(storage).Reshape({2, kBatch, kKvHeads, kCapacity, kDim});
  }

  // Feeds in the next tokens of each sequence, and checks their queries.
  absl::Status Feed(int tokens) {
    std::vector<float> qkv;
    std::vector<float> expected(kBatch * kHeads * tokens * kDim);
    for (int sequence = 0; sequence < kBatch; ++sequence) {
      for (int token = 0; token < tokens; ++token) {
        for (int i = 0; i < kFusedHeads * kDim; ++i) {
          const int head = i / kDim, dim = i % kDim;
          qkv.push_back(Projected(sequence, length_ + token, head, dim));
          if (head >= kHeads) continue;
          const int row = (sequence * kHeads + head) * tokens + token;
          expected[row * kDim + dim] = qkv.back();
        }
      }
    }
    std::vector<float> queries(expected.size());
    RESTRIDE_RETURN_IF_ERROR(AppendTokens(
        cpu_, ViewOf(qkv).Reshape({kBatch, tokens, kFusedHeads, kDim}), length_,
        CacheOf(cache_),
        ViewOf(queries).Reshape({kBatch, kHeads, tokens, kDim})));
    EXPECT_EQ(queries, expected);
    length_ += tokens;
    return absl::OkStatus();
  }

  restride::CpuBackend cpu_;
  int length_ = 0;
  std::vector<float> cache_ = ExpectedCache({0, 1, 2}, 0, kCapacity, 1);
};

TEST_F(AttentionTest, ReadsAPromptAndThenDecodes) {
  for (const int tokens : {5, 1, 1}) {
    ASSERT_EQ(Feed(tokens), absl::OkStatus());
    EXPECT_EQ(cache_, ExpectedCache({0, 1, 2}, length_, kCapacity, 1));

    std::vector<float> heads(2 * kBatch * kHeads * length_ * kDim);
    const View out =
        ViewOf(heads).Reshape({2, kBatch, kKvHeads, kGroup, length_, kDim});
    ASSERT_EQ(ReadCache(cpu_, CacheOf(cache_), length_, out), absl::OkStatus());
    EXPECT_EQ(heads, ExpectedCache({0, 1, 2}, length_, length_, kGroup));
  }
}

TEST_F(AttentionTest, ReordersBeams) {
  ASSERT_EQ(Feed(5), absl::OkStatus());
  const std::vector<int32_t> parents = {2, 0, 0};
  std::vector<float> next(cache_.size(), kUnused);
  ASSERT_EQ(ReorderBeams(cpu_, CacheOf(cache_), length_, ViewOf(parents),
                         CacheOf(next)),
            absl::OkStatus());
  EXPECT_EQ(next, ExpectedCache(parents, length_, kCapacity, 1));
}

TEST_F(AttentionTest, RefusesTokensPastTheCapacityAndWritesNothing) {
  ASSERT_EQ(Feed(7), absl::OkStatus());
  EXPECT_EQ(Feed(2).code(), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(cache_, ExpectedCache({0, 1, 2}, 7, kCapacity, 1));
}

}  // namespace
