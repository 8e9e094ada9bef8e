#include "client/cli/input/image_source.h"

#include <algorithm>
#include <format>
#include <map>
#include <vector>

#include "client/cli/files/frame_names.h"
#include "client/cli/output/console.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

namespace fs = std::filesystem;

FileSequence FindViewFiles(const fs::path& input) {
  FileSequence sequence = {.input = input, .files = io::FindImages(input)};
  if (!sequence.files.empty()) return sequence;
  throw InvalidArgument(input.string() + (fs::is_directory(input) ? " contains no PNG, JPEG, PGM or PPM file"
                                                                  : " matches no directory, video or image"));
}

// Returns the stems of `files` if they are in one directory, and otherwise the variable parts of their paths. Throws
// InvalidArgument if two are equal.
std::vector<std::string> MakeFrameNames(const std::vector<fs::path>& files) {
  std::vector<std::string> names = ExtractRelativeNames(files);
  if (std::ranges::any_of(names, [](const std::string& name) { return name.contains('/'); })) {
    names = ExtractVariableParts(std::move(names));
  }
  std::map<std::string, size_t> indices_by_name;
  for (size_t i = 0; i < files.size(); ++i) {
    std::ranges::replace(names[i], '/', '_');
    if (const auto [entry, is_new] = indices_by_name.emplace(names[i], i); !is_new) {
      throw InvalidArgument(std::format("{} and {} have the same frame name, \"{}\"", files[entry->second].string(),
                                        files[i].string(), names[i]));
    }
  }
  return names;
}

class ImageSource final : public FrameSource {
 public:
  ImageSource(const std::vector<fs::path>& inputs, const PairingOptions& options) {
    const FileSequence left = FindViewFiles(inputs.at(0));
    info_.paths = left.files;
    info_.left_images = left;
    info_.frame_names = MakeFrameNames(left.files);
    if (inputs.size() == 2) {
      AddPairedFrames(left, FindViewFiles(inputs[1]), options);
    } else {
      for (size_t i = 0; i < left.files.size(); ++i) AddFrame(info_.frame_names[i], {left.files[i]});
    }
    info_.frame_count = frames_.size();
  }

  std::optional<SourceFrame> GetNextFrame() override {
    if (next_index_ == frames_.size()) return std::nullopt;
    return std::move(frames_[next_index_++]);
  }

 private:
  void AddPairedFrames(const FileSequence& left, const FileSequence& right, PairingOptions options) {
    info_.paths.append_range(right.files);
    if (fs::is_regular_file(left.input) && fs::is_regular_file(right.input)) options.rule = PairingRule::kOrder;
    const Pairing pairing = PairFiles(left, right, options);
    if (pairing.max_timestamp_difference > 0) {
      PrintMessage(std::format("the views are paired by {}; the largest difference is {:g}", pairing.criterion,
                               pairing.max_timestamp_difference));
    }
    const auto add_unpaired_frame = [&](const std::string& name, const fs::path& file, const FileSequence& other) {
      frames_.push_back(MakeFailedFrame(name, std::format("{} has no corresponding image in {} (paired by {})",
                                                          file.string(), other.input.string(), pairing.criterion)));
    };
    for (size_t i = 0; i < left.files.size(); ++i) {
      if (const std::optional<size_t> right_index = pairing.second_indices[i]) {
        AddFrame(info_.frame_names[i], {left.files[i], right.files[*right_index]});
      } else {
        add_unpaired_frame(info_.frame_names[i], left.files[i], right);
      }
    }
    const std::vector<std::string> right_names = MakeFrameNames(right.files);
    for (const size_t i : pairing.unpaired_second_indices) add_unpaired_frame(right_names[i], right.files[i], left);
  }

  void AddFrame(const std::string& name, std::vector<fs::path> files) {
    frames_.push_back({.name = name, .load = [paths = std::move(files)] { return ReadViews(paths); }});
  }

  std::vector<SourceFrame> frames_;
  size_t next_index_ = 0;
};

}  // namespace

io::ImagePair ReadViews(const std::vector<fs::path>& files) {
  if (files.size() == 2) return io::ReadImagePair(files[0], files[1]);
  return {.left = io::ReadImage(files.at(0)), .right = {}};
}

std::unique_ptr<FrameSource> OpenImageSource(const std::vector<fs::path>& inputs, const PairingOptions& options) {
  return std::make_unique<ImageSource>(inputs, options);
}

}  // namespace stereobp::cli
