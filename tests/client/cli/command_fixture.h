// A fixture that runs the `stereobp` executable through the shell, in a temporary directory.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <format>

#include "client/cli/files/disparity_files.h"
#include "engine/io/codec.h"
#include "engine/io/file.h"
#include "engine/io/image_files.h"
#include "stereobp/synthetic.h"
#include "tests/support/temporary_directory.h"

namespace stereobp::cli {

// A calibration for the fixture's pairs: focal length 200 px, baseline 0.1 m, disparity offset 3 px.
inline constexpr char kMiddleburyCalibration[] =
    "cam0=[200 0 80; 0 200 48; 0 0 1]\ncam1=[200 0 83; 0 200 48; 0 0 1]\ndoffs=3\nbaseline=100\n"
    "width=160\nheight=96\n";

// The directory initially contains a 160x96 pair, left.png and right.png. All paths are relative to it.
class CommandTest : public testing::Test {
 protected:
  CommandTest() { WritePair("left.png", "right.png", 0); }

  // Writes a synthetic pair and returns its ground truth.
  Image WritePair(const std::string& left_path, const std::string& right_path, uint32_t seed) const {
    const SyntheticScene scene = RenderSyntheticScene({.width = 160, .height = 96, .range = {0, 16}, .seed = seed});
    WriteFile(left_path, io::EncodePng(scene.Pair().left));
    WriteFile(right_path, io::EncodePng(scene.Pair().right));
    return MakeFloatImage({scene.width, scene.height}, scene.disparity);
  }

  // Runs `stereobp ARGUMENTS`, checks the exit status, and returns standard output and standard error combined.
  // `arguments` may continue with further shell commands, in which $STEREOBP is the executable's path.
  std::string RunCommand(const std::string& arguments, int expected_status = 0) const {
    const std::string script =
        std::format("cd '{}' || exit; exec >.output 2>&1; STEREOBP='{}/stereobp'; \"$STEREOBP\" {}", directory_ / "",
                    STEREOBP_BIN_DIR, arguments);
    const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor): the test supplies the text.
    std::string output = ReadFile(".output");
    EXPECT_EQ(WEXITSTATUS(status), expected_status) << arguments << "\n" << output;
    return output;
  }

  std::string ReadFile(const std::string& path) const { return io::ReadFile(directory_ / path, 1 << 24); }
  void WriteFile(const std::string& path, std::string_view contents) const {
    io::WriteFile(directory_ / path, contents);
  }

  // Compares without printing the contents, which may be binary.
  bool HaveSameContents(const std::string& path, const std::string& other_path) const {
    return ReadFile(path) == ReadFile(other_path);
  }

  const test::TemporaryDirectory directory_;
};

}  // namespace stereobp::cli
