#include <gmock/gmock.h>

#include <fstream>

#include "stereobp/errors.h"
#include "stereobp/objects.h"
#include "tests/engine/planes/displets/wedge.h"
#include "tests/support/temporary_directory.h"

namespace stereobp {
namespace {

TEST(ShapeFiles, ReadsADirectoryRecursively) {
  const test::TemporaryDirectory temporary_directory;
  const std::filesystem::path directory = temporary_directory / "meshes";
  const auto expect_error = [&](const char* expected_message) {
    EXPECT_THAT([&] { ReadShapes(directory); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(expected_message)));
  };
  expect_error("No such file");
  std::filesystem::create_directories(directory / "more");
  std::ofstream(directory / "._b.obj") << "hidden";
  std::ofstream(directory / "b.mtl") << "newmtl paint";
  expect_error("no *.obj file");
  std::ofstream(directory / "more/a.OBJ") << test::ReadWedgeObj();
  std::ofstream(directory / "b.obj") << test::ReadWedgeObj();
  EXPECT_THAT(ReadShapes(directory),
              testing::ElementsAre(testing::Field(&Shape::name, "b.obj"), testing::Field(&Shape::name, "more/a.OBJ")));
  std::ofstream(directory / "c.obj") << "v 1";
  expect_error("c.obj: line 1");
  std::filesystem::resize_file(directory / "c.obj", kMaxMeshBytes + 1);
  expect_error("c.obj: OBJ text size is 268435457 bytes, but must be at most 268435456");
}

}  // namespace
}  // namespace stereobp
