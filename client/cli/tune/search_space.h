// The parameters that `stereobp tune` may change: those with ParamAttributes::tunable, minus those of --keep. The list
// comes from ForEachParam, so a new parameter needs no code here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stereobp/params.h"

namespace stereobp::cli::tune {

class SearchSpace {
 public:
  // A numeric parameter. Its position on the axis is log(value + offset), with an offset that makes the sum positive.
  struct Axis {
    std::string_view name;
    double min_position;
    double max_position;

    [[nodiscard]] double GetPosition(const Params& params) const;
    // Rounds the value to an integer or to four decimals, and clamps it to the parameter's bounds.
    void SetPosition(double position, Params& params) const;
  };

  // `fixed_names` may use dashes or underscores. Throws InvalidArgument if one is not a parameter name.
  explicit SearchSpace(std::vector<std::string> fixed_names);

  // Returns the names of the bool and enum parameters, in the order in which to search them.
  [[nodiscard]] std::vector<std::string_view> ListCategoricalParams() const;
  // Returns all valid parameter sets that differ from `params` only in the categorical parameter `name`.
  [[nodiscard]] static std::vector<Params> ListAlternatives(const Params& params, std::string_view name);

  [[nodiscard]] std::vector<Axis> ListAxes() const;

  // Returns `updated`, with every parameter outside the search space reset to its value in `original`.
  [[nodiscard]] Params RestoreFixedParams(Params updated, const Params& original) const;

 private:
  [[nodiscard]] bool IsSearched(std::string_view name, const ParamAttributes& attributes) const;

  std::vector<std::string> fixed_names_;
};

// Returns whether Validate accepts `params`.
bool IsValid(const Params& params);

// Returns whether the parameter `name` selects a term of the energy, and thereby the units of that term's weights.
inline bool SelectsEnergyTerm(std::string_view name) { return name == "data_cost" || name == "smoothness"; }

}  // namespace stereobp::cli::tune
