#include "client/cli/tune/search_space.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <type_traits>

#include "engine/core/text.h"
#include "stereobp/errors.h"

namespace stereobp::cli::tune {
namespace {

template <class T>
constexpr bool kIsCategorical = std::is_enum_v<T> || std::is_same_v<T, bool>;
template <class T>
constexpr bool kIsNumeric = std::is_same_v<T, int> || std::is_same_v<T, double>;

// Calls visit(field, bounds) for the parameter `name`, if it exists. P is Params or const Params.
template <class P, class Visitor>
void VisitParam(P& params, std::string_view name, const Visitor& visit) {
  ForEachParam(params, [&](std::string_view field_name, auto& value, const Bounds& bounds) {
    if (field_name == name) visit(value, bounds);
  });
}

// Returns the offset that is added to a value before taking its logarithm, which makes zero and negative values
// representable.
template <class T>
double GetLogOffset(const Bounds& bounds) {
  if (bounds.low < 0) return -2 * bounds.low;
  if (bounds.low > 0) return 0;
  return std::is_same_v<T, int> ? 2 : std::min(bounds.high / 20, 0.1);
}

// The learned cost is several times slower, so tuning neither enables nor disables it.
bool HasSameLearnedCosts(const Params& a, const Params& b) {
  return (a.data_cost == DataCost::kLearned) == (b.data_cost == DataCost::kLearned) &&
         (a.coarse_data_cost == DataCost::kLearned) == (b.coarse_data_cost == DataCost::kLearned);
}

}  // namespace

bool IsValid(const Params& params) {
  try {
    Validate(params);
    return true;
  } catch (const InvalidArgument&) {
    return false;
  }
}

SearchSpace::SearchSpace(std::vector<std::string> fixed_names) : fixed_names_(std::move(fixed_names)) {
  const Params params;
  for (std::string& name : fixed_names_) {
    std::ranges::replace(name, '-', '_');
    bool exists = false;
    VisitParam(params, name, [&](const auto& /*value*/, const Bounds& /*bounds*/) { exists = true; });
    if (exists) continue;
    ThrowInvalidValue("--keep", std::format("\"{}\"", name), "a parameter name; `stereobp parameters` lists them");
  }
}

bool SearchSpace::IsSearched(std::string_view name, const ParamAttributes& attributes) const {
  return attributes.tunable && !std::ranges::contains(fixed_names_, name);
}

std::vector<std::string_view> SearchSpace::ListCategoricalParams() const {
  std::vector<std::string_view> names;
  const Params params;
  ForEachParam(params, [&]<class T>(std::string_view name, const T& /*value*/, const ParamAttributes& attributes) {
    if (kIsCategorical<T> && IsSearched(name, attributes)) names.push_back(name);
  });
  // The energy terms have the largest effect, and the optimum of the other parameters depends on them.
  std::ranges::stable_partition(names, SelectsEnergyTerm);
  return names;
}

std::vector<Params> SearchSpace::ListAlternatives(const Params& params, std::string_view name) {
  std::vector<Params> alternatives;
  Params candidate = params;
  VisitParam(candidate, name, [&]<class T>(T& value, const Bounds& bounds) {
    if constexpr (kIsCategorical<T>) {
      for (int number = static_cast<int>(bounds.low); number <= bounds.high; ++number) {
        value = static_cast<T>(number);
        if (candidate != params && HasSameLearnedCosts(candidate, params) && IsValid(candidate)) {
          alternatives.push_back(candidate);
        }
      }
    }
  });
  return alternatives;
}

std::vector<SearchSpace::Axis> SearchSpace::ListAxes() const {
  std::vector<Axis> axes;
  const Params params;
  ForEachParam(params, [&]<class T>(std::string_view name, const T& /*value*/, const ParamAttributes& attributes) {
    if (!kIsNumeric<T> || !IsSearched(name, attributes)) return;
    const double offset = GetLogOffset<T>(attributes);
    axes.push_back({name, std::log(attributes.low + offset), std::log(attributes.high + offset)});
  });
  return axes;
}

double SearchSpace::Axis::GetPosition(const Params& params) const {
  double position = 0;
  VisitParam(params, name, [&]<class T>(const T& value, const Bounds& bounds) {
    if constexpr (kIsNumeric<T>) position = std::log(value + GetLogOffset<T>(bounds));
  });
  return std::clamp(position, min_position, max_position);
}

void SearchSpace::Axis::SetPosition(double position, Params& params) const {
  VisitParam(params, name, [&]<class T>(T& value, const Bounds& bounds) {
    if constexpr (kIsNumeric<T>) {
      const double steps_per_unit = std::is_same_v<T, int> ? 1 : 1e4;
      const double rounded =
          std::round((std::exp(position) - GetLogOffset<T>(bounds)) * steps_per_unit) / steps_per_unit;
      value = static_cast<T>(std::clamp(rounded, bounds.low, bounds.high));
    }
  });
}

Params SearchSpace::RestoreFixedParams(Params updated, const Params& original) const {
  ForEachParam(updated, [&]<class T>(std::string_view name, T& value, const ParamAttributes& attributes) {
    if (IsSearched(name, attributes)) return;
    VisitParam(original, name, [&]<class U>(const U& original_value, const Bounds& /*bounds*/) {
      if constexpr (std::is_same_v<T, U>) value = original_value;
    });
  });
  return updated;
}

}  // namespace stereobp::cli::tune
