// Times each feature through the library, a server and the command, on a synthetic scene of one size.
//
//   stereobp-feature-benchmark SERVER WIDTH HEIGHT [NAME_FILTER]
#include <turbojpeg.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <functional>
#include <numeric>
#include <print>

#include "client/cli/files/disparity_files.h"
#include "engine/io/codec.h"
#include "engine/io/file.h"
#include "stereobp/calibration.h"
#include "stereobp/client.h"
#include "stereobp/synthetic.h"
#include "tests/benchmarks/timing.h"

namespace stereobp::test {
namespace {

namespace fs = std::filesystem;
using Request = v1::MatchRequest;

constexpr int kStreamFrameCount = 10;

struct Feature {
  std::string name;
  std::string arguments;                              // For the stereobp command.
  std::function<void(Request&)> modify_request = {};  // Null if only the command has the feature.
  bool automatic_range = false;
};

// The median of at least three runs and about a quarter of a second, after one warm-up run. `prepare` is not timed.
double MeasureMedianMs(const std::function<void()>& prepare, const std::function<void()>& function) {
  std::vector<double> times_ms;
  while (times_ms.size() < 4 || std::reduce(times_ms.begin(), times_ms.end()) < 250) {
    prepare();
    times_ms.push_back(MeasureMs(function));
  }
  return ComputeMedian({times_ms.begin() + 1, times_ms.end()});
}

// The round-trip time of one frame at a time on a stream.
double MeasureFrameMs(Client& client, const Request& request) {
  const std::unique_ptr<Stream> stream = client.OpenStream({});
  Request copy;
  return MeasureMedianMs([&] { copy = request; },
                         [&] {
                           stream->Send(std::move(copy));
                           const v1::Status status = stream->Receive().value().response.status();
                           if (status.code() != 0) throw std::runtime_error(status.message());
                         });
}

double MeasureCommandMs(const std::string& arguments) {
  const std::string line = "exec \"$STEREOBP\" " + arguments + " >log 2>&1";
  return MeasureMedianMs([] {},
                         [&] {
                           // NOLINTNEXTLINE(bugprone-command-processor): the command line is a constant.
                           if (std::system(line.c_str()) != 0) throw std::runtime_error(io::ReadTextFile("log"));
                         });
}

std::string EncodeJpeg(const ImageView& gray) {
  const std::unique_ptr<void, decltype(&tjDestroy)> handle(tjInitCompress(), tjDestroy);
  std::string file(tjBufSize(gray.width, gray.height, TJSAMP_GRAY), '\0');
  auto* bytes = reinterpret_cast<unsigned char*>(file.data());
  size_t size = file.size();
  tjCompress2(handle.get(), static_cast<const unsigned char*>(gray.data), gray.width, 0, gray.height, TJPF_GRAY, &bytes,
              &size, TJSAMP_GRAY, 95, TJFLAG_NOREALLOC);
  return file.substr(0, size);
}

void WriteInputs(const SyntheticScene& scene) {
  for (const auto& [side, view] :
       {std::pair<std::string, ImageView>{"left", scene.Pair().left}, {"right", scene.Pair().right}}) {
    io::WriteFile(std::format("./{}.pgm", side),
                  std::format("P5 {} {} 255\n", view.width, view.height) +
                      std::string(static_cast<const char*>(view.data), scene.left.size()));
    io::WriteFile("./" + side + ".png", io::EncodePng(view));
    io::WriteFile("./" + side + ".jpg", EncodeJpeg(view));
    fs::create_directories(side + "s");
    fs::create_directories("scene");
    fs::create_hard_link(side + ".png", "scene/" + side + ".png");
    for (int i = 0; i < kStreamFrameCount; ++i) fs::create_hard_link(side + ".pgm", std::format("{}s/{}.pgm", side, i));
  }
  cli::WriteDisparity("scene/gt.pfm", {scene.disparity.data(), scene.width, scene.height, 0, PixelFormat::kFloat32});
  const std::string camera = std::format(
      "camera_model: pinhole, distortion_model: radtan, distortion_coeffs: [-0.01, 0, 0, 0], "
      "intrinsics: [{0}, {0}, {1}, {2}], resolution: [{0}, {3}]",
      scene.width, scene.width / 2, scene.height / 2, scene.height);
  io::WriteFile("./rig.yaml", std::format("cam0: {{{0}}}\ncam1: {{{0}, T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], "
                                          "[0, 0, 1, 0], [0, 0, 0, 1]]}}\n",
                                          camera));
}

std::vector<Feature> MakeFeatures() {
  const std::string match = "match left.pgm right.pgm -o out.pfm ";
  const auto use_files = [](v1::PixelFormat format, const std::string& extension) {
    return [=](Request& request) {
      for (const auto& [image, side] :
           {std::pair{request.mutable_left(), "left"}, {request.mutable_right(), "right"}}) {
        image->Clear();
        image->set_format(format);
        image->set_data(io::ReadFile(side + extension, size_t{1} << 30));
      }
    };
  };
  const auto request_depth = [](bool as_point_cloud) {
    return [=](Request& request) {
      request.mutable_calibration()->mutable_rectified()->set_focal_px(1000);
      request.mutable_calibration()->mutable_rectified()->set_baseline_m(0.1);
      request.mutable_outputs()->set_depth_m(!as_point_cloud);
      request.mutable_outputs()->set_point_cloud(as_point_cloud);
    };
  };
  std::vector<Feature> features;
  for (const Preset& preset : Presets()) {
    const std::string name(preset.name);
    features.push_back({name, std::format("{}--preset {}", match, name),
                        [=](Request& request) { request.mutable_params()->set_preset(name); }});
  }
  const std::string rig_flags = "--focal-length 1000 --baseline 0.1m ";
  features.insert(
      features.end(),
      {{"no checks", match + "--checks off", [](Request& request) { request.set_checks(v1::CHECKS_OFF); }},
       {"automatic range", match, [](Request&) {}, true},
       {"rectification", match + "--calibration rig.yaml",
        [](Request& request) { *request.mutable_calibration() = ReadCalibration({"rig.yaml"}, {}).message; }},
       {"depth", match + rig_flags + "--depth depth.pfm", request_depth(false)},
       {"cloud", match + rig_flags + "--cloud cloud.ply", request_depth(true)},
       {"PNG input", "match left.png right.png -o out.pfm", use_files(v1::PIXEL_FORMAT_PNG, ".png")},
       {"JPEG input", "match left.jpg right.jpg -o out.pfm", use_files(v1::PIXEL_FORMAT_JPEG, ".jpg")},
       {"PNG output", "match left.pgm right.pgm -o out.png"},
       {"temporal stream", "stream lefts rights -o out --temporal",
        [](Request& request) { request.mutable_params()->set_temporal(true); }},
       {"self-tuning stream", "stream lefts rights -o out --self-tuning-iterations 4",
        [](Request& request) { request.mutable_params()->set_self_tuning_iterations(4); }},
       {"eval", "eval scene"}});
  return features;
}

void TimeFeatures(const std::string& address, int width, int height, const std::string& filter) {
  const int disparity_count = (width / 10 + 15) / 16 * 16;
  const SyntheticScene scene =
      RenderSyntheticScene({.width = width, .height = height, .range = {0, disparity_count}, .noise_stddev = 2});
  WriteInputs(scene);
  const std::unique_ptr<Client> library = MakeInProcessClient();
  const std::unique_ptr<Client> server = Connect({.address = address});
  std::println("{}x{}x{}, ms\n{:20}{:>10}{:>10}{:>10}", width, height, disparity_count, "", "library", "gRPC",
               "command");
  for (const Feature& feature : MakeFeatures()) {
    if (!feature.name.contains(filter)) continue;
    std::string line = std::format("{:40}", feature.name);
    if (feature.modify_request) {
      Request request = MakeRequest(scene.Pair());
      request.mutable_outputs()->set_disparity_format(v1::PIXEL_FORMAT_FIXED16);
      if (!feature.automatic_range) request.mutable_params()->set_num_disparities(disparity_count);
      feature.modify_request(request);
      line = std::format("{:20}{:10.2f}{:10.2f}", feature.name, MeasureFrameMs(*library, request),
                         MeasureFrameMs(*server, request));
    }
    const std::string range = feature.automatic_range ? "" : std::format(" --num-disparities {}", disparity_count);
    const int frame_count = feature.arguments.starts_with("stream") ? kStreamFrameCount : 1;
    std::println("{}{:10.1f}", line, MeasureCommandMs(feature.arguments + range) / frame_count);
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace stereobp::test

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  if (argc != 4 && argc != 5) {
    std::fputs("Usage: stereobp-feature-benchmark SERVER WIDTH HEIGHT [NAME_FILTER]\n", stderr);
    return 2;
  }
  std::error_code error;
  std::string directory = fs::temp_directory_path(error) / "stereobp-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) {
    std::perror(("cannot create the temporary directory " + directory).c_str());
    return 1;
  }
  int status = 0;
  try {
    setenv("STEREOBP", fs::read_symlink("/proc/self/exe").replace_filename("stereobp").c_str(), 1);
    fs::current_path(directory);
    stereobp::test::TimeFeatures(argv[1], std::stoi(argv[2]), std::stoi(argv[3]), argc == 5 ? argv[4] : "");
  } catch (const std::exception& failure) {
    std::println(stderr, "{}", failure.what());
    status = 1;
  }
  fs::remove_all(directory, error);
  return status;
}
