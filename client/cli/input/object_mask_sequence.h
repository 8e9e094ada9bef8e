// Assigns the mask files of --objects to the frames of a stream.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "client/cli/files/pairing.h"
#include "client/cli/input/frame_source.h"

namespace stereobp::cli {

class ObjectMaskSequence {
 public:
  // `input` is one file for all frames, or a directory or pattern with one file per frame. Masks are paired with images
  // as PairFiles describes, and those without a frame are reported. A video frame's mask is the one whose number, or
  // with kOrder whose index, is the zero-based frame index.
  ObjectMaskSequence(const std::filesystem::path& input, const SourceInfo& source, const PairingOptions& options);

  // Throws InvalidArgument if the frame has no mask.
  [[nodiscard]] const std::filesystem::path& GetPath(size_t frame_index) const;

  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return masks_.files; }

 private:
  void PairWithImages(const FileSequence& images, const PairingOptions& options);
  void PairWithVideoFrames(PairingRule rule);

  FileSequence masks_;
  bool is_single_file_;
  std::map<size_t, size_t> mask_indices_by_frame_;
};

}  // namespace stereobp::cli
