#include "engine/io/file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "stereobp/errors.h"
#include "tests/support/temporary_directory.h"

namespace stereobp::io {
namespace {

TEST(File, WriteReplacesTheContentsAndLeavesNoTemporaryFile) {
  const test::TemporaryDirectory directory;
  WriteFile(directory / "new/file", "first, and longer");
  WriteFile(directory / "new/file", "second");
  EXPECT_EQ(ReadFile(directory / "new/file", 6), "second");
  EXPECT_THROW(ReadFile(directory / "new/file", 5), InvalidArgument);
  EXPECT_THAT([&] { WriteFile(directory / "new", "x"); },
              testing::ThrowsMessage<std::system_error>(testing::HasSubstr(directory / "new")));
  EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator(directory / ""), {}), 2);
  EXPECT_THROW(ReadFile(directory / "new", 1 << 20), std::system_error);
}

TEST(File, SortsNumbersByValue) {
  using Paths = std::vector<std::filesystem::path>;
  for (const Paths& expected : {Paths{"9.png", "10.png", "a2.png", "a10.png"},
                                Paths{"0.95.png", "1.png", "1.05.png", "1.1.png", "1.25.png", "10.0.png"},
                                Paths{"1,05.png", "1,1.png"}, Paths{"1_left.png", "1.25_left.png", "1.5_left.png"},
                                Paths{"cam0.1.png", "cam0.9.png", "cam0.10.png", "cam0.11.png"},
                                Paths{"12.29.59.png", "12.30.01.png", "12.30.10.png"}}) {
    Paths paths(expected.rbegin(), expected.rend());
    SortInNaturalOrder(paths);
    EXPECT_EQ(paths, expected);
  }
}

TEST(File, ReadTextFileRemovesTheByteOrderMarkAndRejectsUtf16) {
  const test::TemporaryDirectory directory;
  WriteFile(directory / "utf8", "\xEF\xBB\xBF", "text");
  EXPECT_EQ(ReadTextFile(directory / "utf8"), "text");
  WriteFile(directory / "utf16", std::string_view("t\0", 2));
  EXPECT_THROW(ReadTextFile(directory / "utf16"), InvalidArgument);
}

}  // namespace
}  // namespace stereobp::io
