#include "client/cli/input/object_mask_sequence.h"

#include <absl/strings/numbers.h>

#include <format>

#include "client/cli/files/frame_names.h"
#include "client/cli/output/console.h"
#include "stereobp/errors.h"

namespace stereobp::cli {

ObjectMaskSequence::ObjectMaskSequence(const std::filesystem::path& input, const SourceInfo& source,
                                       const PairingOptions& options)
    : masks_{.input = input, .files = io::FindImages(input)}, is_single_file_(is_regular_file(input)) {
  if (masks_.files.empty())
    throw InvalidArgument(std::format("--objects is {}, which matches no image", input.string()));
  if (is_single_file_) return;
  if (source.left_images) {
    PairWithImages(*source.left_images, options);
  } else {
    PairWithVideoFrames(options.rule);
  }
}

void ObjectMaskSequence::PairWithImages(const FileSequence& images, const PairingOptions& options) {
  const Pairing pairing = PairFiles(images, masks_, options);
  for (size_t i = 0; i < images.files.size(); ++i) {
    if (const std::optional<size_t> mask_index = pairing.second_indices[i]) mask_indices_by_frame_[i] = *mask_index;
  }
  for (const size_t i : pairing.unpaired_second_indices) {
    PrintMessage(std::format("the mask {} has no corresponding image in {} (paired by {})", masks_.files[i].string(),
                             images.input.string(), pairing.criterion));
  }
}

void ObjectMaskSequence::PairWithVideoFrames(PairingRule rule) {
  const std::vector<std::string> numbers = ExtractVariableParts(ExtractRelativeNames(masks_.files));
  for (size_t i = 0; i < numbers.size(); ++i) {
    size_t frame_index = i;
    if ((rule != PairingRule::kOrder && !absl::SimpleAtoi(numbers[i], &frame_index)) ||
        !mask_indices_by_frame_.emplace(frame_index, i).second) {
      throw InvalidArgument(std::format(
          "the mask {} has no unique frame number; pass --pair-by order if the masks are those of consecutive frames",
          masks_.files[i].string()));
    }
  }
  // Masks that are numbered from 1, as FFmpeg numbers the frames that it extracts, would all be one frame late.
  if (!mask_indices_by_frame_.contains(0)) {
    throw InvalidArgument(std::format(
        "video frames are numbered from 0, but the first mask is {}; pass --pair-by order if it is that of frame 0",
        masks_.files[0].string()));
  }
}

const std::filesystem::path& ObjectMaskSequence::GetPath(size_t frame_index) const {
  if (is_single_file_) return masks_.files[0];
  const auto entry = mask_indices_by_frame_.find(frame_index);
  if (entry == mask_indices_by_frame_.end()) {
    throw InvalidArgument(std::format("--objects {} has no mask for this frame", masks_.input.string()));
  }
  return masks_.files[entry->second];
}

}  // namespace stereobp::cli
