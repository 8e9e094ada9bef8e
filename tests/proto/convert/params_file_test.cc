#include "proto/convert/params_file.h"

#include <gmock/gmock.h>

#include <string>

#include "engine/io/file.h"
#include "tests/support/temporary_directory.h"

namespace stereobp::convert {
namespace {

TEST(ParamsFile, InvalidPresetFilesAreRejected) {
  const auto expect_rejection = [](const std::string& file_name, const char* contents, const char* expected_message) {
    const test::TemporaryDirectory directory;
    io::WriteFile(directory / file_name, contents);
    EXPECT_THAT([&] { ReadPresetDirectory(directory / ""); },
                testing::ThrowsMessage<std::exception>(testing::HasSubstr(expected_message)));
  };
  expect_rejection("fast.json", "{}", "another preset has the name \"fast\"");
  expect_rejection("custom.json", R"({"band_labels": 3})",
                   "custom.json is not a valid preset: params.band_labels is 3");
  expect_rejection("custom.json", "{", "custom.json is not Params in JSON");
  expect_rejection("custom.txt", "{}", "contains no preset");
}

}  // namespace
}  // namespace stereobp::convert
