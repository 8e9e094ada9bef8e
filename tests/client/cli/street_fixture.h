// A command fixture with a scene that contains one van, for the vehicle flags.
#pragma once

#include "tests/client/cli/command_fixture.h"
#include "tests/engine/planes/displets/street.h"

namespace stereobp::cli {

// Adds the scene directory `street`, with left.png, right.png, objects.png and gt.pfm.
class StreetCommandTest : public CommandTest {
 protected:
  using Street = test::Street;

  StreetCommandTest() {
    WriteFile("street/left.png", io::EncodePng(Street::MakeImageView(street_.left)));
    WriteFile("street/right.png", io::EncodePng(Street::MakeImageView(street_.right)));
    WriteFile("street/objects.png", io::EncodePng(Street::MakeImageView(street_.mask)));
    WriteFile("street/gt.pfm",
              io::EncodePfm(MakeFloatImage({Street::kWidth, Street::kHeight}, street_.ground_truth).view()));
  }

  const Street street_{{}};
  const std::string street_flags_ = " --preset accurate --focal-length 360 --baseline 0.6m";
};

}  // namespace stereobp::cli
