#include "server/session/eviction_policy.h"

#include <gtest/gtest.h>

#include <vector>

namespace stereobp::server {
namespace {

constexpr Seconds kEvictionTimeout{2};

CallActivity MakeActivity(std::string_view peer, CallState state, double duration_s) {
  return {.peer = peer, .state = state, .state_duration = Seconds(duration_s)};
}

std::optional<size_t> SelectIndex(const std::vector<CallActivity>& calls, std::string_view new_peer) {
  return SelectCallToReplace(calls, new_peer, kEvictionTimeout).transform([](Eviction eviction) {
    return eviction.call_index;
  });
}

TEST(EvictionPolicy, LargeResponseGetsMoreTime) {
  CallActivity call = MakeActivity("a:1", CallState::kWriting, 4.9);
  call.writing_bytes = 30'000'000;
  EXPECT_EQ(FindInactivity(call, kEvictionTimeout), std::nullopt);
  call.state_duration = Seconds(5.1);
  EXPECT_EQ(FindInactivity(call, kEvictionTimeout), EvictionCause::kNotReading);
  EXPECT_EQ(FindInactivity(MakeActivity("a:1", CallState::kBusy, 1000), kEvictionTimeout), std::nullopt);
}

TEST(EvictionPolicy, ActiveCallsAreEvictedOnlyForHostWithFewerCalls) {
  const std::vector calls = {MakeActivity("b:1", CallState::kBusy, 9), MakeActivity("a:1", CallState::kBusy, 1),
                             MakeActivity("a:2", CallState::kBusy, 5)};
  EXPECT_EQ(SelectIndex(calls, "a:3"), std::nullopt);
  EXPECT_EQ(SelectIndex(calls, "b:2"), std::nullopt);
  EXPECT_EQ(SelectIndex(calls, "c:1"), 2);
}

TEST(EvictionPolicy, HostWithMoreCallsCannotEvictPausedCamera) {
  const std::vector calls = {MakeActivity("b:1", CallState::kIdle, 1000), MakeActivity("a:1", CallState::kBusy, 0),
                             MakeActivity("a:2", CallState::kBusy, 0)};
  EXPECT_EQ(SelectIndex(calls, "a:3"), std::nullopt);
  EXPECT_EQ(SelectIndex(calls, "b:2"), 0);
}

TEST(EvictionPolicy, UnusedCallsAreEvictedBeforePausedCamera) {
  const CallActivity camera = MakeActivity("a:1", CallState::kIdle, 1000);
  EXPECT_EQ(SelectIndex({camera, MakeActivity("a:2", CallState::kUnused, 3)}, "a:3"), 1);
  const std::vector calls = {camera, MakeActivity("a:2", CallState::kUnused, 0.1),
                             MakeActivity("a:2", CallState::kUnused, 0.2)};
  EXPECT_EQ(SelectIndex(calls, "a:3"), 2);
  EXPECT_EQ(SelectIndex(calls, "a:2"), std::nullopt);
}

}  // namespace
}  // namespace stereobp::server
