#include "server/session/request_decoder.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <fstream>
#include <iterator>
#include <map>
#include <random>
#include <string>

#include "tests/server/request_fuzzer.h"
#include "tests/server/session/fake_frames.h"

namespace stereobp::server {
namespace {

void FuzzFromSeed(const std::string& name, int mutation_count) {
  SCOPED_TRACE(name);
  const google::protobuf::LogSilencer silencer;
  std::ifstream file(STEREOBP_SOURCE_DIR "/tests/server/" + name);
  v1::MatchRequest seed;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString({std::istreambuf_iterator<char>(file), {}}, &seed));
  EXPECT_EQ(test::FuzzRequest(seed.SerializeAsString()), 0);
  std::mt19937 random(1);
  std::map<int, int> status_counts;
  for (int i = 0; i < mutation_count; ++i) {
    std::string bytes = seed.SerializeAsString();
    bytes[random() % bytes.size()] = static_cast<char>(random());
    if (i % 4 == 0) bytes.resize(random() % bytes.size());
    ++status_counts[test::FuzzRequest(bytes)];
  }
  EXPECT_GT(status_counts[0], mutation_count / 10);
  EXPECT_GT(status_counts[3], mutation_count / 10);
}

TEST(DecodeRequest, SeededMutationsAreProcessedOrRejected) {
  FuzzFromSeed("request_seed.txtpb", 2000);
  FuzzFromSeed("request_seed_camera.txtpb", 1000);
  FuzzFromSeed("request_seed_files.txtpb", 500);
}

TEST(DecodeRequest, AcceptsChunkBoundaryAtEveryOffset) {
  const std::string bytes = test::MakeFakeRequest(300, {.side_px = 12}).SerializeAsString();
  for (size_t split_offset = 0; split_offset <= bytes.size(); ++split_offset) {
    const DecodedRequest decoded =
        DecodeRequest({{std::string_view(bytes).substr(0, split_offset), bytes.substr(split_offset)}});
    ASSERT_EQ(decoded.error, std::nullopt) << split_offset;
    ASSERT_EQ(decoded.request.SerializeAsString(), bytes) << split_offset;
  }
}

TEST(DecodeRequest, AcceptsUnknownFieldsUpToEnvelopeLimit) {
  for (const auto& [field_count, is_rejected] : {std::pair{100, false}, {kMaxEnvelopeBytes / 2, true}}) {
    v1::MatchRequest request = test::MakeFakeRequest(1, {.side_px = 1024});
    for (int i = 0; i < field_count; ++i)
      v1::Image::GetReflection()->MutableUnknownFields(request.mutable_left())->AddVarint(15, 0);
    EXPECT_EQ(DecodeRequest({{request.SerializeAsString()}}).error.has_value(), is_rejected);
  }
}

}  // namespace
}  // namespace stereobp::server
