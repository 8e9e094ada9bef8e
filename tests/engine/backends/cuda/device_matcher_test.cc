// Matching of images in device memory, on the caller's stream.
#include <string>
#include <utility>

#include "stereobp/cuda.h"
#include "tests/engine/backends/cuda/cuda_fixture.h"

namespace stereobp::cuda {
namespace {

// An image in device memory with an odd stride, and its copy in pinned memory, so that transfers are asynchronous.
class DeviceImage {
 public:
  DeviceImage(ImageSize size, PixelFormat format) : layout_{nullptr, size.width, size.height, 0, format} {
    layout_.stride_bytes = layout_.RowBytes() + 3;
    device_.Reserve(layout_.stride_bytes * size.height);
    pinned_.Reserve(device_.size());
  }

  [[nodiscard]] MutableImageView GetDeviceView() const { return GetView(device_.data()); }
  [[nodiscard]] std::string GetDownloadedPixels() const { return Image(GetView(pinned_.data())).bytes(); }

  void EnqueueUpload(const ImageView& source, cudaStream_t stream) const {
    CopyPixels(source, GetView(pinned_.data()));
    ThrowIfError(cudaMemcpyAsync(device_.data(), pinned_.data(), device_.size(), cudaMemcpyHostToDevice, stream),
                 "upload an image");
  }
  void EnqueueDownload(cudaStream_t stream) const {
    ThrowIfError(cudaMemcpyAsync(pinned_.data(), device_.data(), device_.size(), cudaMemcpyDeviceToHost, stream),
                 "download an image");
  }

 private:
  [[nodiscard]] MutableImageView GetView(void* data) const {
    MutableImageView view = layout_;
    view.data = data;
    return view;
  }

  MutableImageView layout_;
  Buffer<MemoryKind::kDevice> device_;
  Buffer<MemoryKind::kPinnedHost> pinned_;
};

// One frame on its own stream: upload, match and download. The pixels of `pair` must outlive it.
struct DeviceJob {
  DeviceJob(const StereoPair& pair, const Params& frame_params, PixelFormat format = PixelFormat::kFixed16)
      : host_pair(pair),
        params(frame_params),
        left(pair.left.size(), pair.left.format),
        right(pair.left.size(), pair.left.format),
        disparity(pair.Size(), format),
        confidence(pair.Size(), PixelFormat::kMono8) {}

  void EnqueueOn(DeviceMatcher& matcher) const {
    left.EnqueueUpload(host_pair.left, stream.get());
    right.EnqueueUpload(host_pair.right, stream.get());
    StereoPair pair = host_pair;
    pair.left = left.GetDeviceView();
    pair.right = right.GetDeviceView();
    matcher.EnqueueMatch(pair, params, {disparity.GetDeviceView(), confidence.GetDeviceView()}, stream.get());
    disparity.EnqueueDownload(stream.get());
    confidence.EnqueueDownload(stream.get());
  }

  void ExpectSameAsCpu() const {
    Image expected_disparity(host_pair.Size(), disparity.GetDeviceView().format);
    Image expected_confidence(host_pair.Size(), PixelFormat::kMono8);
    MakeCpuMatcher(1)->Match(host_pair, params,
                             {expected_disparity.mutable_view(), expected_confidence.mutable_view()});
    ASSERT_EQ(cudaStreamSynchronize(stream.get()), cudaSuccess);
    EXPECT_TRUE(disparity.GetDownloadedPixels() == expected_disparity.bytes());
    EXPECT_TRUE(confidence.GetDownloadedPixels() == expected_confidence.bytes());
  }

  StereoPair host_pair;
  Params params;
  Stream stream = MakeStream();
  DeviceImage left, right, disparity, confidence;
};

TEST_F(CudaTest, DeviceMatcherEqualsCpuWithFramesInFlight) {
  const auto matcher = MakeDeviceMatcher(0);
  const TestFrame first(70, 40, 24, 1);
  const TestFrame second(70, 40, 24, 2);
  // The bit depth and the maps are staged in pinned memory, which an earlier frame may not have read yet.
  const auto make_mono16_pair = [&](int bit_depth) {
    const StereoPair pair = first.scene.Pair();
    return StereoPair{{pair.left.data, 35, 40, 0, PixelFormat::kMono16},
                      {pair.right.data, 35, 40, 0, PixelFormat::kMono16},
                      bit_depth};
  };
  const RectificationMaps maps = SyntheticMaps({70, 40}, {60, 36});
  const RectificationMaps other_maps = SyntheticMaps({70, 40}, {64, 30});
  const auto make_raw_pair = [&](const RectificationMaps& pair_maps) {
    StereoPair pair = first.scene.Pair();
    pair.rectification = {pair_maps.size(), &pair_maps};
    return pair;
  };
  Params classic = PresetParams("classic");
  classic.num_disparities = 16;
  const DeviceJob jobs[] = {{first.scene.Pair(), classic},
                            {first.scene.Pair(), {.data_cost = DataCost::kLearned}},
                            {first.scene.Pair(), first.params, PixelFormat::kFloat32},
                            {second.scene.Pair(), first.params, PixelFormat::kFloat32},
                            {make_mono16_pair(16), first.params},
                            {make_mono16_pair(15), first.params},
                            {make_raw_pair(maps), first.params},
                            {make_raw_pair(other_maps), first.params}};
  for (const DeviceJob& job : jobs) job.EnqueueOn(*matcher);
  for (const DeviceJob& job : jobs) {
    SCOPED_TRACE(&job - jobs);
    job.ExpectSameAsCpu();
  }

#ifdef STEREOBP_CUDA_EMULATION
  jobs[2].EnqueueOn(*matcher);
  const cuda_emulation::RuntimeCounters before = cuda_emulation::GetRuntimeCounters();
  jobs[3].EnqueueOn(*matcher);
  EXPECT_EQ(cuda_emulation::GetRuntimeCounters().host_sync_count, before.host_sync_count);
  EXPECT_EQ(cuda_emulation::GetRuntimeCounters().graph_launch_count, before.graph_launch_count + 1);
  jobs[3].ExpectSameAsCpu();
#endif
}

TEST_F(CudaTest, DeviceMatcherRejectsHostStagesAndHostMemory) {
  const auto matcher = MakeDeviceMatcher(0);
  const TestFrame frame(40, 20, 8);
  const auto throws_naming = [](const char* name) {
    return testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(name));
  };
  Params trws = PresetParams("crf");
  trws.num_disparities = 8;
  const std::pair<Params, const char*> cases[] = {{{.temporal = true}, "params.temporal"},
                                                  {{.plane_iterations = 1}, "params.plane_iterations"},
                                                  {{.align_rows = true}, "params.align_rows"},
                                                  {PresetParams("classic"), "params.num_disparities"},
                                                  {trws, "params.inference"}};
  for (const auto& [params, name] : cases) {
    EXPECT_THAT([&] { DeviceJob(frame.scene.Pair(), params).EnqueueOn(*matcher); }, throws_naming(name));
  }
  const ImageView mono16{frame.scene.Pair().left.data, 20, 20, 0, PixelFormat::kMono16};
  EXPECT_THAT([&] { DeviceJob({mono16, mono16}, {}).EnqueueOn(*matcher); }, throws_naming("bit_depth"));

  const DeviceJob job(frame.scene.Pair(), frame.params);
  EXPECT_THAT([&] { matcher->EnqueueMatch(job.host_pair, {}, {job.disparity.GetDeviceView()}, job.stream.get()); },
              throws_naming("left.data"));
  job.EnqueueOn(*matcher);
  job.ExpectSameAsCpu();
}

}  // namespace
}  // namespace stereobp::cuda
