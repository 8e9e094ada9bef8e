#include "engine/backends/cuda/volume/solver.h"

#include <algorithm>

#include "engine/backends/cuda/runtime.h"
#include "stereobp/progress.h"

namespace stereobp::cuda {
namespace {

// A buffer with `vectors_per_pixel` label vectors per pixel, stored as that many rows per image row.
DeviceView<uint4> AllocateLabelVectors(BumpAllocator& allocator, const VolumePlan& plan, int level,
                                       int vectors_per_pixel) {
  constexpr int kCacheLineElements = 8;
  return AllocateView<uint4>(allocator, plan.GetWidth(level) * GetLabelGroupCount(plan),
                             plan.GetHeight(level) * vectors_per_pixel, 1, kCacheLineElements);
}

}  // namespace

int GetIterationBatchSize(const VolumePlan& plan) {
  constexpr int64_t kMaxWork = int64_t{1} << 35;  // In pixels x labels x iterations.
  constexpr int64_t kMaxIterationCount = 256;
  const int64_t work_per_iteration = std::max<int64_t>(int64_t{plan.width} * plan.height * plan.label_count, 1);
  return static_cast<int>(std::clamp<int64_t>(kMaxWork / work_per_iteration, 1, kMaxIterationCount));
}

VolumeSolver::VolumeSolver(const VolumePlan& plan, const VolumeFrameBuffers& frame_buffers, BumpAllocator& allocator)
    : frame_buffers_(frame_buffers) {
  energy_ = AllocateView<unsigned long long>(allocator, 1, 1);
  for (int level = 0; level < plan.level_count; ++level) {
    costs_[level] = AllocateLabelVectors(allocator, plan, level, 1);
  }
  for (int i = 0; i < 2 && plan.iteration_count > 0; ++i) {
    const int finest_level = plan.schedule == Schedule::kSynchronous ? 0 : i;
    if (finest_level == plan.level_count) break;
    message_blocks_[i] =
        reinterpret_cast<std::byte*>(AllocateLabelVectors(allocator, plan, finest_level, kDirectionCount).data);
  }
}

void VolumeSolver::EnqueueStep(const LaunchContext& context, const FramePlan& plan, Step step,
                               IterationLog& iteration_log) const {
  if (step.stage == Stage::kCosts) {
    LaunchVolumeCosts(context, plan, frame_buffers_.gray_views, frame_buffers_.features, frame_buffers_.prior,
                      costs_[0]);
  } else if (step.stage == Stage::kSumCosts) {
    LaunchSumCosts(context, MakeInitialLevel(plan.volume, step.level - 1), costs_[step.level]);
  } else {
    EnqueueInference(context, plan, step.level, iteration_log);
  }
}

void VolumeSolver::AppendSnapshotValues(cudaStream_t stream, const VolumePlan& plan, Step step,
                                        std::vector<uint16_t>& values) const {
  const bool has_messages = step.stage == Stage::kInfer;
  const int vectors_per_pixel = has_messages ? kDirectionCount : 1;
  const DeviceView<uint16_t> buffer =
      (has_messages ? GetMessagesAfterIteration(plan, step.level, plan.iteration_count - 1) : costs_[step.level])
          .ReinterpretAs<uint16_t>();
  const std::vector<uint16_t> elements = DownloadView(stream, buffer);
  for (size_t y = 0; y < static_cast<size_t>(plan.GetHeight(step.level)); ++y) {
    for (int x = 0; x < plan.GetWidth(step.level); ++x) {
      for (int vector = 0; vector < vectors_per_pixel; ++vector) {
        const uint16_t* labels =
            &elements[(y * vectors_per_pixel + vector) * buffer.pitch + x * GetLabelGroupCount(plan) * kSlotsPerGroup];
        values.insert(values.end(), labels, labels + plan.label_count);
      }
    }
  }
}

DeviceView<uint4> VolumeSolver::GetMessagesAfterIteration(const VolumePlan& plan, int level, int iteration) const {
  const int write_index = plan.schedule == Schedule::kSynchronous
                              ? (plan.level_count - 1 - level) * plan.iteration_count + iteration
                              : level;
  BumpAllocator allocator = MakeViewAllocator(message_blocks_[write_index % 2]);
  return AllocateLabelVectors(allocator, plan, level, kDirectionCount);
}

VolumeLevel VolumeSolver::MakeInitialLevel(const VolumePlan& plan, int level) const {
  return {.plan = plan,
          .width = plan.GetWidth(level),
          .height = plan.GetHeight(level),
          .costs = costs_[level],
          .guide = level == 0 && plan.penalty.depends_on_contrast ? frame_buffers_.unfiltered_gray_views.SelectView(0)
                                                                  : DeviceView<uint16_t>{},
          .messages = level + 1 < plan.level_count
                          ? GetMessagesAfterIteration(plan, level + 1, plan.iteration_count - 1)
                          : DeviceView<uint4>{},
          .has_parent_messages = true};
}

void VolumeSolver::EnqueueInference(const LaunchContext& context, const FramePlan& plan, int level,
                                    IterationLog& iteration_log) const {
  const VolumePlan& volume = plan.volume;
  const bool tracks_energy = volume.tracks_energy && level == 0;
  VolumeLevel volume_level = MakeInitialLevel(volume, level);
  // A checkerboard iteration writes only half of the pixels' messages. The other half must be initialized from the
  // coarser level if it is read before a second iteration writes it.
  if (volume.schedule == Schedule::kCheckerboard && volume.iteration_count > 0 &&
      (volume.iteration_count == 1 || tracks_energy)) {
    LaunchCopyParentMessages(context, volume_level, GetMessagesAfterIteration(volume, level, 0));
  }
  for (int iteration = 0; iteration < volume.iteration_count; ++iteration) {
    const DeviceView<uint4> messages = GetMessagesAfterIteration(volume, level, iteration);
    LaunchIteration(context, volume_level, iteration, messages);
    volume_level.messages = messages;
    volume_level.has_parent_messages = false;
    const bool ends_batch =
        (iteration + 1) % GetIterationBatchSize(volume) == 0 && iteration + 1 < volume.iteration_count;
    if (!tracks_energy && !ends_batch) continue;
    ThrowIfError(cudaStreamSynchronize(context.stream), "run an iteration");
    ReportProgress();  // The stream is idle, so a cancellation leaves no work on the device.
    if (tracks_energy &&
        iteration_log.FinishIteration([&] { return IterationLog::Energy{MeasureEnergy(context, volume_level)}; })) {
      break;
    }
  }
  if (level == 0) {
    LaunchSelectLabels(context, volume_level, volume.subpixel, plan.levels[0].min_margin, frame_buffers_.decisions);
  }
}

double VolumeSolver::MeasureEnergy(const LaunchContext& context, const VolumeLevel& volume_level) const {
  LaunchSelectLabels(context, volume_level, false, 0, frame_buffers_.decisions);
  LaunchEnergy(context, volume_level, frame_buffers_.decisions, energy_);
  unsigned long long energy = 0;
  ThrowIfError(cudaMemcpyAsync(&energy, energy_.data, sizeof energy, cudaMemcpyDeviceToHost, context.stream),
               "download the energy");
  ThrowIfError(cudaStreamSynchronize(context.stream), "measure the energy");
  return static_cast<double>(energy);
}

}  // namespace stereobp::cuda
