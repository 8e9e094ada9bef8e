#include "engine/backends/cuda/device_frame.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "engine/backends/cuda/device_memory.h"
#include "engine/backends/cuda/runtime.h"
#include "engine/core/evidence.h"
#include "engine/core/seeds.h"
#include "engine/networks/descriptor.h"
#include "engine/networks/refinement/plane_filter.h"
#include "engine/networks/refinement/snapshot.h"

namespace stereobp::cuda {
namespace {

bool WritesDecisions(Step step) { return step.stage == Stage::kSolve || step == Step{Stage::kInfer, 0}; }

// Downloads `view`, and appends the bit field (element >> shift) & mask of each element to `values`, without padding.
template <class T>
void AppendBitField(cudaStream_t stream, DeviceView<T> view, int shift, unsigned mask, std::vector<uint16_t>& values) {
  const std::vector<T> elements = DownloadView(stream, view);
  for (size_t row_start = 0; row_start < elements.size(); row_start += view.pitch) {
    for (int x = 0; x < view.width; ++x) values.push_back(elements[row_start + x] >> shift & mask);
  }
}

ValidationBuffers AllocateValidationBuffers(BumpAllocator& allocator, const LevelPlan& level) {
  const auto allocate_windows = [&](int block_side, int window_width, int window_height) {
    return AllocateView<uint16_t>(allocator, CountWindows(CeilDiv(level.width, block_side), window_width),
                                  CountWindows(CeilDiv(level.height, block_side), window_height));
  };
  return {allocate_windows(kCorrelationBlockSide, kNarrowWindowWidth, kCorrelationWindowHeight),
          allocate_windows(kPeriodicityBlockSide, kPeriodicityWindowWidth, kPeriodicityWindowHeight),
          AllocateView<int2>(allocator, CeilDiv(level.width, kCorrelationBlockSide),
                             CeilDiv(level.height, kCorrelationBlockSide))};
}

DeviceTensor AllocateTensor(BumpAllocator& allocator, int width, int height, int channel_count) {
  return {AllocateView<int>(allocator, width, height * (channel_count / 4)), width, height, channel_count / 4};
}

DeviceView<int> AllocateWeights(BumpAllocator& allocator, const networks::Network& network, bool is_used) {
  return AllocateView<int>(allocator, static_cast<int>(network.words.size()), is_used ? 1 : 0);
}

void AllocateRefinementScratch(BumpAllocator& allocator, const LevelPlan& level, RefinementBuffers& buffers) {
  const int width = CeilDiv(level.width, refinement::kNodeSide);
  const int height = CeilDiv(level.height, refinement::kNodeSide);
  for (int tensor = 0; tensor < refinement::kTensorCount; ++tensor) {
    const refinement::TensorSpec& spec = refinement::kTensors[tensor];
    buffers.tensors[tensor] =
        AllocateTensor(allocator, spec.GetExtent(width), spec.GetExtent(height), spec.channel_count);
  }
  buffers.means = AllocateView<int>(allocator, width, height);
  buffers.planes = AllocateView<int>(allocator, width, height);
  buffers.row_moments = AllocateView<float>(allocator, width, 2 * refinement::kRowMomentCount * height);
  buffers.column_moments = AllocateView<float>(allocator, width, 2 * refinement::kMomentCount * height);
}

Snapshot DownloadNodeSnapshot(cudaStream_t stream, Stage stage, const RefinementBuffers& buffers) {
  std::array<std::vector<int>, 3> copies;
  const auto download = [&](int index, DeviceView<int> view) {
    copies[index] = DownloadView(stream, view);
    return MakeView(copies[index].data(), view.width, view.height, view.pitch);
  };
  return refinement::TakeSnapshot(stage, download(0, buffers.tensors[refinement::GetOutputTensor(stage)].quads),
                                  download(1, buffers.means), download(2, buffers.planes));
}

}  // namespace

FrameSpec MakeFrameSpec(const FramePlan& plan, const StereoPair& pair, const RunOutputs& outputs,
                        const RunOptions& options) {
  return {.plan = plan,
          .input_format = pair.left.format,
          .raw_size = pair.rectification ? pair.left.size() : ImageSize{},
          .disparity_format = outputs.disparity.format,
          .writes_confidence = outputs.confidence.has_value(),
          .writes_grayscale = outputs.grayscale.has_value(),
          .reuse_features = options.reuse_features};
}

DeviceFrame::DeviceFrame(const FrameSpec& spec, std::byte* device_block, std::byte* pinned_block)
    : spec_(spec), device_block_(device_block), pinned_block_(pinned_block) {
  BumpAllocator allocator = MakeViewAllocator(device_block);
  AllocateResidentBuffers(allocator);
  AllocateTransferBuffers(allocator);
  AllocateScratchBuffers(allocator);
}

// The buffers that a later run may reuse. They come first, so that their addresses do not depend on the prior or the
// outputs.
void DeviceFrame::AllocateResidentBuffers(BumpAllocator& allocator) {
  const FramePlan& plan = spec_.plan;
  const ImageSize size = GetMatchedSize();
  if (HasRectification()) {
    rectification_maps_ =
        AllocateView<SourceRun>(allocator, RectificationMaps::RunsPerRow(size.width), 2 * size.height);
  }
  const size_t map_bytes = allocator.used_bytes();
  for (int index = 0; index <= plan.coarsest_level; ++index) {
    const LevelPlan& level = plan.levels[index];
    levels_[index].gray_views = AllocateView<uint16_t>(allocator, level.width, 2 * level.height);
    levels_[index].solver.descriptors =
        AllocateView<uint2>(allocator, level.width, level.uses_learned_cost ? 2 * level.height : 0);
  }
  if (plan.filters.blur_radius > 0 || plan.filters.HasEdgeFilter()) {
    filtered_gray_views_ = AllocateView<uint16_t>(allocator, size.width, 2 * size.height);
  }
  unmirrored_bytes_ = allocator.used_bytes() - map_bytes;
}

// The inputs and the outputs, which the pinned block mirrors. Each set is contiguous, so one copy transfers it.
void DeviceFrame::AllocateTransferBuffers(BumpAllocator& allocator) {
  const FramePlan& plan = spec_.plan;
  const ImageSize size = GetMatchedSize();
  const ImageSize input_size = HasRectification() ? spec_.raw_size : size;
  images_ =
      AllocateView<uint8_t>(allocator, input_size.width, 2 * input_size.height, BytesPerPixel(spec_.input_format));
  gray_mapping_ = AllocateView<GrayMapping>(allocator, 1, spec_.input_format == PixelFormat::kMono16 ? 1 : 0);
  descriptor_weights_ = AllocateWeights(allocator, networks::GetDescriptorNetwork(),
                                        std::ranges::any_of(plan.levels, &LevelPlan::uses_learned_cost));
  refinement_.network_words = AllocateWeights(allocator, refinement::GetRefinementNetwork(), plan.validation.refines);
  const int prior_height = plan.HasPrior() ? size.height : 0;
  prior_ = {AllocateView<int16_t>(allocator, size.width, prior_height),
            AllocateView<uint8_t>(allocator, size.width, prior_height)};

  const LevelPlan& level = plan.levels[plan.output_level];
  const auto allocate_outputs = [&](BumpAllocator& source, PixelFormat format, bool has_confidence) {
    return OutputBuffers{format, AllocateView<uint8_t>(source, level.width, level.height, BytesPerPixel(format)),
                         AllocateView<uint8_t>(source, level.width, has_confidence ? level.height : 0),
                         AllocateView<uint8_t>(source, size.width, spec_.writes_grayscale ? 2 * size.height : 0)};
  };
  // The requested outputs are packed at the start of a region that fits the largest format with confidence.
  BumpAllocator output_allocator = allocator;
  outputs_ = allocate_outputs(output_allocator, spec_.disparity_format, spec_.writes_confidence);
  allocate_outputs(allocator, PixelFormat::kFloat32, true);
  required_memory_.host_bytes = allocator.used_bytes() - unmirrored_bytes_;
}

// Buffers whose lifetimes do not overlap share addresses: each copy of an allocator starts at the same offset.
void DeviceFrame::AllocateScratchBuffers(BumpAllocator& allocator) {
  const FramePlan& plan = spec_.plan;
  if (HasRectification()) {
    raw_gray_views_ = AllocateView<uint16_t>(allocator, spec_.raw_size.width, 2 * spec_.raw_size.height);
  }
  // All levels share two maps, because a level finishes reading the coarser level's map before it writes its own.
  const LevelPlan& output_level = plan.levels[plan.output_level];
  const auto allocate_map = [&] {
    return reinterpret_cast<std::byte*>(
        AllocateView<uint16_t>(allocator, output_level.width, output_level.height).data);
  };
  const std::array map_blocks{allocate_map(), allocate_map()};

  for (int index = plan.coarsest_level; index >= plan.output_level; --index) {
    const LevelPlan& level = plan.levels[index];
    LevelBuffers& buffers = levels_[index];
    for (int i = 0; i < 2; ++i) {
      BumpAllocator map_allocator = MakeViewAllocator(map_blocks[i]);
      buffers.maps[i] = AllocateView<uint16_t>(map_allocator, level.width, level.height);
    }

    // The decisions overwrite the right view's features, and the speckle and validation buffers overwrite the solver's
    // scratch memory.
    BumpAllocator level_allocator = allocator;
    SolverBuffers& solver = buffers.solver;
    solver.features = AllocateView<uint32_t>(level_allocator, level.width, 2 * level.height);
    solver.decisions = device_block_ == nullptr ? DeviceView<uint32_t>{} : solver.features.SelectView(1);
    solver.prior = prior_;
    BumpAllocator descriptor_allocator = level_allocator;
    for (DeviceTensor& tensor : buffers.descriptor_scratch) {
      constexpr int kBorder = 2 * networks::kConvolutionRadius;
      tensor = AllocateTensor(descriptor_allocator, level.width + kBorder, 2 * (level.height + kBorder),
                              level.uses_learned_cost ? networks::GetMaxDescriptorChannelCount() : 0);
    }
    BumpAllocator solver_allocator = level_allocator;
    if (plan.UsesVolume()) {
      volume_solver_ = VolumeSolver(
          plan.volume, {GetMatchedGrayViews(0), buffers.gray_views, prior_, solver.features, solver.decisions},
          solver_allocator);
    } else {
      buffers.seeds = AllocateView<uint16_t>(solver_allocator, CeilDiv(level.width, kSeedWidth),
                                             level.uses_seeds ? CeilDiv(level.height, kSeedStripHeight) : 0);
      solver.bands = AllocateView<uint16_t>(solver_allocator, level.tile_column_count() * level.slot_count,
                                            level.tile_row_count());
      solver.volume = AllocateView<uint2>(solver_allocator, level.width, level.height * GetSlotGroupCount(level));
      if (index < plan.coarsest_level) solver.coarse_map = GetMapAfterStep({Stage::kOutput, index + 1});
    }
    const int tile_count = CeilDiv(level.width, kSpeckleTileSide) * CeilDiv(level.height, kSpeckleTileSide);
    buffers.speckles = {.component_labels = AllocateView<uint8_t>(level_allocator, level.width, level.height),
                        .borders = AllocateView<uint32_t>(level_allocator, kTileBorderCells, tile_count),
                        .parents = AllocateView<int>(level_allocator, kTileBorderCells, tile_count),
                        .areas = AllocateView<int>(level_allocator, kTileBorderCells, tile_count)};
    if (index == 0) buffers.validation = AllocateValidationBuffers(level_allocator, level);
    buffers.uniform_runs = AllocateView<UniformRun>(level_allocator, CeilDiv(level.width, kOutlineCellWidth),
                                                    CeilDiv(level.height, kOutlineCellHeight));
    if (index == 0 && plan.validation.refines) AllocateRefinementScratch(level_allocator, level, refinement_);
    required_memory_.device_bytes = std::max({required_memory_.device_bytes, descriptor_allocator.used_bytes(),
                                              solver_allocator.used_bytes(), level_allocator.used_bytes()});
  }
}

MemoryUse DeviceFrame::EstimateRectificationMemory(const StereoPair& pair) {
  BumpAllocator allocator = MakeViewAllocator(nullptr);
  AllocateView<SourceRun>(allocator, RectificationMaps::RunsPerRow(pair.Size().width), 2 * pair.Size().height);
  AllocateView<uint8_t>(allocator, pair.left.width, 2 * pair.left.height, BytesPerPixel(pair.left.format));
  const size_t pinned_bytes = allocator.used_bytes();
  AllocateView<uint16_t>(allocator, pair.left.width, 2 * pair.left.height);
  return {pinned_bytes, allocator.used_bytes()};
}

void DeviceFrame::EnqueueMapUpload(cudaStream_t stream, const RectificationMaps& maps) const {
  const DeviceView<SourceRun> view = rectification_maps_;
  for (int y = 0; y < view.height; ++y) {
    std::memcpy(pinned_block_ + sizeof(SourceRun) * view.pitch * y, &maps.runs()[y * view.width],
                sizeof(SourceRun) * view.width);
  }
  ThrowIfError(cudaMemcpyAsync(view.data, pinned_block_, view.size_bytes(), cudaMemcpyHostToDevice, stream),
               "upload the rectification maps");
}

void DeviceFrame::StageInput(const StereoPair& pair) const {
  const auto stage_weights = [&](const networks::Network& network, DeviceView<int> view) {
    if (view.height > 0) std::memcpy(GetPinnedRow(view, 0), network.words.data(), view.width * sizeof(int));
  };
  stage_weights(refinement::GetRefinementNetwork(), refinement_.network_words);
  if (spec_.reuse_features) return;
  if (gray_mapping_.height > 0) {
    const GrayMapping mapping = ComputeGrayMapping(pair);
    std::memcpy(GetPinnedRow(gray_mapping_, 0), &mapping, sizeof(mapping));
  }
  stage_weights(networks::GetDescriptorNetwork(), descriptor_weights_);
  if (spec_.has_device_images) return;
  for (int view = 0; view < 2; ++view) {
    const ImageView& image = view == 0 ? pair.left : pair.right;
    CopyPixels(image,
               {GetPinnedRow(images_.SelectView(view), 0), image.width, image.height, images_.pitch, image.format});
  }
}

void DeviceFrame::StagePrior(const Prior& prior) const {
  const size_t width = prior_.weight.width;
  for (int y = 0; y < prior_.weight.height; ++y) {
    std::memcpy(GetPinnedRow(prior_.disparity, y), prior.disparity + y * width, width * sizeof(int16_t));
    std::memcpy(GetPinnedRow(prior_.weight, y), prior.weight + y * width, width);
  }
}

void DeviceFrame::EnqueueUpload(cudaStream_t stream) const {
  const DeviceView<uint8_t> first = spec_.reuse_features      ? refinement_.network_words.ReinterpretAs<uint8_t>()
                                    : spec_.has_device_images ? gray_mapping_.ReinterpretAs<uint8_t>()
                                                              : images_;
  const size_t bytes = prior_.weight.data + prior_.weight.size_bytes() - first.data;
  if (bytes == 0) return;
  ThrowIfError(cudaMemcpyAsync(first.data, GetPinnedRow(first, 0), bytes, cudaMemcpyHostToDevice, stream),
               "upload the inputs");
}

void DeviceFrame::EnqueueStep(const LaunchContext& context, Step step, IterationLog& iteration_log) const {
  const int index = spec_.plan.UsesVolume() ? 0 : step.level;
  const LevelPlan& level = spec_.plan.levels[index];
  const LevelBuffers& buffers = levels_[index];
  const DeviceView<uint16_t> map = GetMapAfterStep({step.stage, index, step.stride});
  switch (step.stage) {
    case Stage::kGrayscale:
      return EnqueueGrayscale(context);
    case Stage::kCompensate:
      throw std::logic_error("step.stage is kCompensate, which has no kernel and must be run by HostFilters");
    case Stage::kBlur:
      return LaunchBlur(context, spec_.plan.filters, filtered_gray_views_, buffers.gray_views);
    case Stage::kEdges:
      return LaunchSobel(context, buffers.gray_views, filtered_gray_views_);
    case Stage::kDownsample:
      return LaunchDownsample(context, GetMatchedGrayViews(index - 1), buffers.gray_views);
    case Stage::kFeatures:
      if (level.uses_learned_cost && !spec_.reuse_features) {
        LaunchDescriptors(context, descriptor_weights_, GetMatchedGrayViews(index), buffers.descriptor_scratch,
                          buffers.solver.descriptors);
      }
      return LaunchFeatures(context, level, GetMatchedGrayViews(index), buffers.solver.features);
    case Stage::kSeeds:
      return LaunchSeeds(context, level, GetMatchedGrayViews(index), buffers.seeds);
    case Stage::kBands:
      return LaunchBands(context, level, buffers.solver.coarse_map, buffers.seeds, buffers.solver.bands);
    case Stage::kCosts:
    case Stage::kSumCosts:
    case Stage::kInfer:
    case Stage::kSolve:
      if (step.stage == Stage::kSolve) {
        LaunchSolve(context, level, buffers.solver);
      } else {
        volume_solver_.EnqueueStep(context, spec_.plan, step, iteration_log);
      }
      if (WritesDecisions(step) && !level.left_right_check) LaunchExtractMap(context, buffers.solver.decisions, map);
      return;
    case Stage::kLeftRightCheck:
      return LaunchLeftRightCheck(context, level, buffers.solver.decisions, map);
    case Stage::kSpeckles:
      return LaunchSpeckles(context, level, buffers.speckles, map);
    case Stage::kFill:
      return LaunchFill(context, map);
    case Stage::kMedian:
      return LaunchMedian(context, level, step.stride, buffers.gray_views.SelectView(0),
                          buffers.maps[map.data == buffers.maps[0].data ? 1 : 0], map);
    case Stage::kValidate:
      return LaunchValidate(context, spec_.plan, unfiltered_gray_views(), buffers.validation, map,
                            buffers.solver.decisions);
    case Stage::kNodeFeatures:
    case Stage::kUNet:
    case Stage::kPlaneFilter:
    case Stage::kScoring:
    case Stage::kSelection:
      return LaunchRefinementStage(context, spec_.plan, step.stage, unfiltered_gray_views().SelectView(0),
                                   buffers.validation.block_sums, refinement_, map, buffers.solver.decisions);
    case Stage::kOutline:
      return LaunchOutlineFill(context, level, unfiltered_gray_views(), buffers.uniform_runs, map,
                               buffers.solver.decisions);
    case Stage::kOutput:
      return LaunchOutput(context, level, spec_.plan.fill_holes, map, buffers.solver.decisions, outputs_);
  }
}

void DeviceFrame::EnqueueDownload(cudaStream_t stream) const {
  if (spec_.has_device_images) return;
  const DeviceView<uint8_t> first = outputs_.disparity;
  const size_t bytes = outputs_.grayscale.data + outputs_.grayscale.size_bytes() - first.data;
  ThrowIfError(cudaMemcpyAsync(GetPinnedRow(first, 0), first.data, bytes, cudaMemcpyDeviceToHost, stream),
               "download the outputs");
}

void DeviceFrame::CopyOutputs(const RunOutputs& outputs) const {
  const auto copy_output = [&](DeviceView<uint8_t> buffer, const MutableImageView& image) {
    CopyPixels({GetPinnedRow(buffer, 0), image.width, image.height, buffer.pitch, image.format}, image);
  };
  copy_output(outputs_.disparity, outputs.disparity);
  if (outputs.confidence) copy_output(outputs_.confidence, *outputs.confidence);
  if (outputs.grayscale) {
    for (const int view : {0, 1}) copy_output(outputs_.grayscale.SelectView(view), (*outputs.grayscale)[view]);
  }
}

void DeviceFrame::EnqueueDeviceInput(cudaStream_t stream, const StereoPair& pair) const {
  for (int view = 0; view < 2; ++view) {
    const ImageView& image = view == 0 ? pair.left : pair.right;
    EnqueueDeviceCopy(stream, image,
                      {images_.SelectView(view).data, image.width, image.height, images_.pitch, image.format});
  }
}

void DeviceFrame::EnqueueDeviceOutputs(cudaStream_t stream, const DeviceOutputs& outputs) const {
  const auto copy_output = [&](DeviceView<uint8_t> buffer, const MutableImageView& image) {
    EnqueueDeviceCopy(stream, {buffer.data, image.width, image.height, buffer.pitch, image.format}, image);
  };
  copy_output(outputs_.disparity, outputs.disparity);
  if (outputs.confidence) copy_output(outputs_.confidence, *outputs.confidence);
}

Snapshot DeviceFrame::DownloadSnapshot(cudaStream_t stream, Step step) const {
  if (WritesNodes(step.stage)) return DownloadNodeSnapshot(stream, step.stage, refinement_);
  const LevelBuffers& buffers = levels_[spec_.plan.UsesVolume() ? 0 : step.level];
  Snapshot snapshot{step, {}};
  const auto append_values = [&](auto view, int shift = 0, unsigned mask = 0xffff) {
    AppendBitField(stream, view, shift, mask, snapshot.values);
  };
  if (WritesGrayscale(step.stage)) {
    append_values(step.stage == Stage::kEdges ? filtered_gray_views_ : buffers.gray_views);
  } else if (step.stage == Stage::kSeeds) {
    append_values(buffers.seeds);
  } else if (step.stage == Stage::kBands) {
    append_values(buffers.solver.bands);
  } else if (WritesDecisions(step)) {
    append_values(buffers.solver.decisions);
    append_values(buffers.solver.decisions, kBestBit, 0xff);
    append_values(buffers.solver.decisions, kMarginBit, 0xff);
  } else if (step.stage == Stage::kCosts || step.stage == Stage::kSumCosts || step.stage == Stage::kInfer) {
    volume_solver_.AppendSnapshotValues(stream, spec_.plan.volume, step, snapshot.values);
  } else if (step.stage != Stage::kFeatures && step.stage != Stage::kOutput) {
    append_values(GetMapAfterStep(step));
    if (UpdatesMargins(step.stage)) append_values(buffers.solver.decisions, kMarginBit, 0xff);
  }
  return snapshot;
}

void DeviceFrame::EnqueueGrayscale(const LaunchContext& context) const {
  const DeviceView<uint16_t> gray_views = levels_[0].gray_views;
  LaunchGrayscale(context, images_, spec_.input_format, gray_mapping_,
                  HasRectification() ? raw_gray_views_ : gray_views);
  if (HasRectification()) LaunchRectify(context, rectification_maps_, raw_gray_views_, gray_views);
  if (spec_.writes_grayscale) LaunchConvertToMono8(context, gray_views, outputs_.grayscale);
}

DeviceView<uint16_t> DeviceFrame::GetMapAfterStep(Step step) const {
  const LevelPlan& level = spec_.plan.levels[step.level];
  int completed_median_count = 0;
  if (step.stage >= Stage::kValidate) completed_median_count = level.guided_medians + (level.median ? 1 : 0);
  if (step.stage == Stage::kMedian) {
    completed_median_count = level.guided_medians + 1 - std::countr_zero(static_cast<unsigned>(step.stride));
  }
  return levels_[step.level].maps[completed_median_count % 2];
}

}  // namespace stereobp::cuda
