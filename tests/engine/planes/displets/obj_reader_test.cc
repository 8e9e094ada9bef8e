#include "engine/planes/displets/obj_reader.h"

#include <gmock/gmock.h>

#include <random>

#include "stereobp/errors.h"
#include "tests/engine/planes/displets/wedge.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace stereobp::displets {
namespace {

std::string ReplaceAll(std::string text, std::string_view pattern, std::string_view replacement) {
  for (size_t offset = 0; (offset = text.find(pattern, offset)) != std::string::npos; offset += replacement.size()) {
    text.replace(offset, pattern.size(), replacement);
  }
  return text;
}

TEST(ObjReader, TriangulatesFacesAndResolvesIndices) {
  // The first face precedes its vertices, and the last vertex has a color.
  const Mesh mesh = ParseObj("f 1 2 3\nv 0 0 0\nv 1.5 0 0\nv 0 -2.5e1 0\nv 0 0 .5 1 0 0\nf 1/7 -3//7 3/7/7 -1");
  EXPECT_EQ(mesh.vertices, (std::vector<std::array<double, 3>>{{0, 0, 0}, {1.5, 0, 0}, {0, -25, 0}, {0, 0, 0.5}}));
  EXPECT_EQ(mesh.triangles, (std::vector<std::array<int, 3>>{{0, 1, 2}, {0, 1, 2}, {0, 2, 3}}));
}

TEST(ObjReader, AcceptsFormattingVariants) {
  const std::string original = test::ReadWedgeObj();
  const Mesh expected = ParseObj(original);
  ASSERT_EQ(expected.triangles.size(), 12);
  for (const std::string& text :
       {ReplaceAll(original, "\n", "\r\n"), ReplaceAll(original, "\n", "\r"), ReplaceAll(original, " ", " \t"),
        ReplaceAll(original, "\n", " # comment\n\n  "), ReplaceAll(original, "f 4 ", "f 4 \\\r\n"),
        ReplaceAll(original, "v 2 ", "v +0.2E1 "), ReplaceAll(ReplaceAll(original, "\nv ", "\nV "), "\nf ", "\nF "),
        "\xEF\xBB\xBF" + original.substr(original.find("v -2")),
        "mtllib missing.mtl\nusemtl paint\ng body\n" + original}) {
    SCOPED_TRACE(text);
    const Mesh mesh = ParseObj(text);
    EXPECT_EQ(mesh.vertices, expected.vertices);
    EXPECT_EQ(mesh.triangles, expected.triangles);
  }
}

TEST(ObjReader, ReportsTheLineAndTheInvalidValue) {
  const auto expect_error = [](const std::string& text, const char* expected_message) {
    EXPECT_THAT([&] { ParseObj(text); }, testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(expected_message)))
        << text;
  };
  const std::string vertices = "v 0 0 0\nv 4 0 0\nv 0 1 0\n";
  expect_error("", "no faces");
  expect_error(vertices, "no faces");
  expect_error(std::string("v\0 \0", 4), "UTF-16");
  expect_error("\nv 1,5 0 0", "line 2: vertex coordinate is \"1,5\", but must be a finite number such as 1.5");
  expect_error("v 1 2", "line 1: vertex coordinate is missing");
  expect_error("v 1 nan 2", "is \"nan\"");
  expect_error("v 1 1e999 2", "is \"1e999\"");
  expect_error("v 1 +-1 2", "is \"+-1\"");
  expect_error("v 1 0e2147483648 2", "is \"0e2147483648\"");
  expect_error("v 1 0e999 2\nv 0 0 0", "line 1: vertex coordinate");
  expect_error("v 1 \x1B[2J 2", "is \"?[2J\"");
  expect_error(vertices + "f", "line 4: face vertex count is 0");
  expect_error(vertices + "f 1 2", "line 4: face vertex count is 2, but must be at least 3");
  expect_error(vertices + "f 0 1 2\nf 1 2 3", "line 4: vertex index is 0");
  expect_error(vertices + "f 1 2 4\n\n", "line 4: vertex index is 4, but must be at most the vertex count, 3");
  expect_error(vertices + "f 1 2 -4", "line 4: vertex index is -4, but must be at least -3");
  expect_error(vertices + "f 1 2 3x", "line 4: vertex index is \"3x\"");
  expect_error(vertices + "f 1 2 99999999999", "is \"99999999999\"");
}

TEST(ObjReader, RejectsTooManyTriangles) {
  std::string text = "f 1 1";
  for (int i = 0; i <= 10'000'000; ++i) text += " 1";
  EXPECT_THAT([&] { ParseObj(text); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("triangle count is 10000001")));
}

TEST(ObjReader, HandlesRandomCorruption) {
  std::mt19937 random(1);
  const std::string original = test::ReadWedgeObj();
  constexpr std::string_view kCharacters = "0123456789-e. \n/fv\\";
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = original;
    for (int i = 0; i <= trial % 4; ++i) text[random() % text.size()] = kCharacters[random() % kCharacters.size()];
    ASSERT_NO_THROW(LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(text.data()), text.size())) << text;
  }
}

}  // namespace
}  // namespace stereobp::displets
