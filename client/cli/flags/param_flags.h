// The flags that set the matcher's parameters: --params, --preset, and one generated flag per parameter.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>

#include "client/cli/flags/help_formatter.h"
#include "client/cli/parameters/param_fields.h"

namespace stereobp::cli {

class ParamFlags {
 public:
  // Adds one help section per ParamGroup.
  void AddFlags(CLI::App& app);

  // The sections for which --help lists only the flag names: all groups except the disparity range.
  [[nodiscard]] const SectionSet& advanced_sections() const { return advanced_sections_; }

  // Empty without --params.
  [[nodiscard]] const std::filesystem::path& file_path() const { return file_path_; }

  // Returns the contents of the --params file, overridden by the flags.
  [[nodiscard]] v1::Params LoadParams() const;

 private:
  void AddFieldFlag(CLI::App& app, const ParamField& field);

  std::filesystem::path file_path_;
  v1::Params overrides_;
  SectionSet advanced_sections_;
};

}  // namespace stereobp::cli
