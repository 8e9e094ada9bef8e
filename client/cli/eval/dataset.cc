#include "client/cli/eval/dataset.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iterator>
#include <sstream>

#include "client/cli/files/disparity_files.h"
#include "engine/core/text.h"
#include "engine/io/color.h"
#include "engine/io/file.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

namespace fs = std::filesystem;

void AddScene(SceneFiles scene, Dataset& dataset) {
  if (fs::exists(scene.left) && fs::exists(scene.right) && fs::exists(scene.ground_truth)) {
    dataset.scenes.push_back(std::move(scene));
  } else if (!scene.left.empty() || !scene.right.empty() || !scene.ground_truth.empty()) {
    dataset.incomplete_scene_names.push_back(scene.name);
  }
}

// Returns an absolute path whose last component is the name of `directory`.
fs::path NormalizeDirectory(const fs::path& directory) {
  return (fs::absolute(directory) / "").lexically_normal().parent_path();
}

// Returns `path` if it exists, and otherwise an empty path.
fs::path FindOptionalFile(const fs::path& path) { return fs::exists(path) ? path : fs::path(); }

// KITTI has one directory per file type. Most of its images have no ground truth, so the ground-truth files determine
// the scenes.
void AddKittiScenes(const fs::path& root, Dataset& dataset) {
  struct DirectoryNames {
    const char *left, *right, *ground_truth, *ground_truth_with_occluded;
  };
  for (const DirectoryNames names : {DirectoryNames{"image_2", "image_3", "disp_noc_0", "disp_occ_0"},
                                     DirectoryNames{"colored_0", "colored_1", "disp_noc", "disp_occ"},
                                     DirectoryNames{"image_0", "image_1", "disp_noc", "disp_occ"}}) {
    if (!fs::is_directory(root / names.left) || !fs::is_directory(root / names.ground_truth)) continue;
    for (const fs::path& ground_truth : io::ListImages(root / names.ground_truth)) {
      const fs::path filename = ground_truth.filename();
      const std::string sequence_number = filename.stem().string().substr(0, 6);
      AddScene({.name = filename.stem(),
                .left = root / names.left / filename,
                .right = root / names.right / filename,
                .ground_truth = ground_truth,
                .ground_truth_with_occluded = FindOptionalFile(root / names.ground_truth_with_occluded / filename),
                .calibration = FindOptionalFile(root / "calib_cam_to_cam" / (sequence_number + ".txt")),
                .object_mask = FindOptionalFile(root / "instance" / filename)},
               dataset);
    }
    return;
  }
}

// Adds the scene whose files are directly in `directory`, if there is one.
void AddSceneDirectory(const fs::path& directory, Dataset& dataset) {
  struct FileStems {
    std::string_view left, right, ground_truth, right_ground_truth;
  };
  // The generic layout, followed by Middlebury's, which differ by year.
  static constexpr FileStems kLayouts[] = {{"left", "right", "gt", "gt_right"},
                                           {"im0", "im1", "disp0GT", "disp1GT"},
                                           {"im0", "im1", "disp0", "disp1"},
                                           {"view1", "view5", "disp1", "disp5"},
                                           {"im2", "im6", "disp2", "disp6"}};
  const std::vector<fs::path> images = io::ListImages(directory);
  const auto find_image = [&](std::initializer_list<std::string_view> stems) {
    const auto found =
        std::ranges::find_first_of(images, stems, {}, [](const fs::path& path) { return path.stem().string(); });
    return found == images.end() ? fs::path() : *found;
  };
  const auto has_image = [&](std::string_view stem) { return !find_image({stem}).empty(); };
  const FileStems* layout = std::ranges::find_if(kLayouts, has_image, &FileStems::ground_truth);
  if (layout == std::end(kLayouts)) layout = std::ranges::find_if(kLayouts, has_image, &FileStems::left);
  if (layout == std::end(kLayouts)) return;
  AddScene({.name = NormalizeDirectory(directory).filename(),
            .left = find_image({layout->left}),
            .right = find_image({layout->right}),
            .ground_truth = find_image({layout->ground_truth}),
            .ground_truth_with_occluded = find_image({"gt_occ"}),
            .right_ground_truth = find_image({layout->right_ground_truth}),
            .visibility_mask = find_image({"nonocc", "mask0nocc", "occl"}),
            .calibration = FindOptionalFile(directory / "calib.txt"),
            .object_mask = find_image({"objects"})},
           dataset);
}

void InvalidateOccludedPixels(const SceneFiles& files, const SceneOptions& options, Scene& scene) {
  const std::span<float> ground_truth = GetFloats(scene.ground_truth);
  if (!files.visibility_mask.empty()) {
    const Image mask = io::ConvertToGrayscale(io::ReadImage(files.visibility_mask));
    scene.CheckImageSize(files.visibility_mask, mask);
    if (mask.format() != PixelFormat::kMono8) {
      ThrowInvalidValue("the pixel format of " + files.visibility_mask.string(), GetPixelFormatName(mask.format()),
                        "MONO8 for a visibility mask");
    }
    const uint8_t* visibility = mask.Row(0);
    for (size_t i = 0; i < ground_truth.size(); ++i) {
      if (visibility[i] != UINT8_MAX) ground_truth[i] = kUnknownDisparity;
    }
  } else if (!files.right_ground_truth.empty()) {
    // A pixel is visible if the disparity of its corresponding right pixel differs from its own by at most 1.
    const Image right_image = ReadGroundTruth(files.right_ground_truth, options.ground_truth_scale);
    scene.CheckImageSize(files.right_ground_truth, right_image);
    const std::span<const float> right = GetFloats(right_image);
    for (size_t i = 0; i < ground_truth.size(); ++i) {
      const float shift = std::round(ground_truth[i]);
      const bool in_bounds = shift <= static_cast<float>(i % right_image.width());
      if (!(in_bounds && std::abs(right[i - static_cast<size_t>(shift)] - ground_truth[i]) <= 1)) {
        ground_truth[i] = kUnknownDisparity;
      }
    }
  }
}

// Returns the `ndisp` entry of a Middlebury calibration file. KITTI's calibration files have none.
std::optional<double> ReadDisparityCount(const fs::path& calibration) {
  if (calibration.empty()) return std::nullopt;
  std::string text = io::ReadTextFile(calibration);
  std::ranges::replace(text, '=', ' ');
  std::istringstream tokens(text);
  for (std::string token; tokens >> token;) {
    if (token != "ndisp") continue;
    std::string value;
    tokens >> value;
    if (double count = 0; std::istringstream(value) >> count && count >= 1) return count;
    ThrowInvalidValue(calibration.string() + ": ndisp", std::format("\"{}\"", value), "a number of at least 1");
  }
  return std::nullopt;
}

// Returns 0 if no pixel is known.
float FindMaxDisparity(const Image& disparity) {
  float max_disparity = 0;
  for (const float value : GetFloats(disparity)) max_disparity = std::fmax(max_disparity, value);
  return max_disparity;
}

}  // namespace

Dataset FindScenes(const fs::path& directory) {
  Dataset dataset;
  dataset.directory = NormalizeDirectory(directory);
  AddKittiScenes(fs::is_directory(directory / "training") ? directory / "training" : directory, dataset);
  if (dataset.scenes.empty()) {
    AddSceneDirectory(directory, dataset);
    if (!dataset.scenes.empty()) dataset.directory = dataset.directory.parent_path();
  }
  if (dataset.scenes.empty()) {
    for (const fs::path& entry : io::ListDirectory(directory)) {
      if (fs::is_directory(entry)) AddSceneDirectory(entry, dataset);
    }
  }
  if (dataset.scenes.empty()) {
    throw InvalidArgument(std::format(
        "{} contains no scene with ground truth; expected KITTI's directories (image_2, image_3, disp_noc_0), or one "
        "directory per scene with Middlebury's files (im0, im1, disp0GT) or with left, right and gt",
        directory.string()));
  }
  return dataset;
}

void Scene::CheckImageSize(const fs::path& path, const Image& image) const {
  if (image.size() == views.left.size()) return;
  ThrowInvalidValue("the size of " + path.string(), FormatSize(image.size()),
                    "the size of the scene's views, " + FormatSize(views.left.size()));
}

Scene LoadScene(const SceneFiles& files, const SceneOptions& options) {
  const fs::path& ground_truth_path = options.include_occluded && !files.ground_truth_with_occluded.empty()
                                          ? files.ground_truth_with_occluded
                                          : files.ground_truth;
  Scene scene = {.name = files.name,
                 .views = io::ReadImagePair(files.left, files.right),
                 .ground_truth = ReadGroundTruth(ground_truth_path, options.ground_truth_scale),
                 .dataset_name = files.dataset_name};
  scene.CheckImageSize(ground_truth_path, scene.ground_truth);
  if (io::GetLowercaseExtension(ground_truth_path) == ".png" &&
      io::ReadImage(ground_truth_path).format() == PixelFormat::kMono16) {
    scene.kind = SceneKind::kKitti;
  } else if (!io::HasColor(scene.views.left)) {
    scene.kind = SceneKind::kEth3d;
  }

  const double default_count =
      std::max(FindMaxDisparity(scene.ground_truth) + 1.0, scene.kind == SceneKind::kKitti ? 128.0 : 1.0);
  const double disparity_count =
      std::min<double>(ReadDisparityCount(files.calibration).value_or(default_count), kMaxDisparities);
  scene.num_disparities = 16 * static_cast<int>(std::ceil(disparity_count / 16));

  if (!options.include_occluded) InvalidateOccludedPixels(files, options, scene);
  if (FindMaxDisparity(scene.ground_truth) == 0) {
    throw InvalidArgument(ground_truth_path.string() + " has no pixel to evaluate: all are unknown or occluded");
  }
  return scene;
}

}  // namespace stereobp::cli
