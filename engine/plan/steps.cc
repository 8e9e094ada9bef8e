#include "engine/plan/steps.h"

namespace stereobp {
namespace {

const char* GetStageName(Stage stage) {
  switch (stage) {
    case Stage::kGrayscale:
      return "grayscale";
    case Stage::kCompensate:
      return "compensate";
    case Stage::kBlur:
      return "blur";
    case Stage::kEdges:
      return "edges";
    case Stage::kCosts:
      return "costs";
    case Stage::kSumCosts:
      return "sum costs";
    case Stage::kInfer:
      return "infer";
    case Stage::kDownsample:
      return "downsample";
    case Stage::kFeatures:
      return "features";
    case Stage::kSeeds:
      return "seeds";
    case Stage::kBands:
      return "bands";
    case Stage::kSolve:
      return "solve";
    case Stage::kLeftRightCheck:
      return "left-right check";
    case Stage::kSpeckles:
      return "speckles";
    case Stage::kFill:
      return "fill";
    case Stage::kMedian:
      return "median";
    case Stage::kValidate:
      return "validate";
    case Stage::kNodeFeatures:
      return "node features";
    case Stage::kUNet:
      return "u-net";
    case Stage::kPlaneFilter:
      return "plane filter";
    case Stage::kScoring:
      return "scoring";
    case Stage::kSelection:
      return "selection";
    case Stage::kOutline:
      return "outline";
    case Stage::kOutput:
      return "output";
  }
  return "unknown";
}

}  // namespace

std::string GetStepName(Step step) {
  const std::string name = "level " + std::to_string(step.level) + " " + GetStageName(step.stage);
  return step.stride == 0 ? name : name + " " + std::to_string(step.stride);
}

}  // namespace stereobp
