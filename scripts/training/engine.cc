// The C interface through which native.py renders scenes and runs the CPU back end.
#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include "engine/backends/cpu/cpu_backend.h"
#include "stereobp/synthetic.h"

namespace {

using namespace stereobp;  // NOLINT(google-build-using-namespace)

Params params;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
Trace trace;    // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

extern "C" {

// Each array has width * height elements.
void RenderScene(int seed, int width, int height, int disparity_count, uint8_t* left, uint8_t* right, float* disparity,
                 uint8_t* visible) {
  const SyntheticScene scene = RenderSyntheticScene({.width = width,
                                                     .height = height,
                                                     .range = {0, disparity_count},
                                                     .seed = static_cast<uint32_t>(seed),
                                                     .randomize = true});
  std::ranges::copy(scene.left, left);
  std::ranges::copy(scene.right, right);
  std::ranges::copy(scene.disparity, disparity);
  std::ranges::copy(scene.visible, visible);
}

void SelectPreset(const char* name) { params = PresetParams(name); }

// Returns false if there is no such parameter.
bool SetParam(const char* name, double value) {
  bool is_found = false;
  ForEachParam(params, [&]<class Field>(std::string_view field_name, Field& field, ParamAttributes /*attributes*/) {
    if (field_name != name) return;
    field = static_cast<std::conditional_t<std::is_same_v<Field, std::optional<int>>, int, Field>>(value);
    is_found = true;
  });
  return is_found;
}

// Runs the solver once with the selected parameters, without the plane stage.
void RunSolver(const uint8_t* left, const uint8_t* right, int width, int height, int disparity_count, bool is_traced,
               float* disparity, uint8_t* confidence) {
  static const std::unique_ptr<Backend> backend = cpu::MakeBackend(1, SelectSimdTarget());
  IterationLog iteration_log;
  trace.clear();
  backend->Run(PlanFrame(width, height, params, {0, disparity_count}),
               {.left = {left, width, height}, .right = {right, width, height}},
               {.disparity = {disparity, width, height, 0, PixelFormat::kFloat32},
                .confidence = MutableImageView{confidence, width, height}},
               {.trace = is_traced ? &trace : nullptr}, iteration_log);
}

// Returns the element count of the last traced run's Snapshot of a step, and sets `values` to its address.
int GetSnapshot(const char* step_name, const uint16_t** values) {
  const auto snapshot =
      std::ranges::find(trace, step_name, [](const Snapshot& item) { return GetStepName(item.step); });
  if (snapshot == trace.end()) return 0;
  *values = snapshot->values.data();
  return static_cast<int>(snapshot->values.size());
}

}  // extern "C"
