#include "client/cli/flags/help_formatter.h"

#include <algorithm>
#include <array>
#include <format>
#include <sstream>
#include <utility>
#include <vector>

namespace stereobp::cli {
namespace {

constexpr size_t kHelpWidth = 100;
constexpr size_t kDescriptionColumn = 32;

// Wraps `text` at spaces to kHelpWidth, and indents every line by `indent`.
std::string WrapText(const std::string& text, size_t indent) {
  std::string wrapped;
  std::string line;
  const auto flush_line = [&] { wrapped += std::string(indent, ' ') + std::exchange(line, {}) + "\n"; };
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (!line.empty() && indent + line.size() + 1 + word.size() > kHelpWidth) flush_line();
    line += (line.empty() ? "" : " ") + word;
  }
  flush_line();
  return wrapped;
}

// Prints `term` in the first column and `description` in the second. A long term gets its own line.
std::string FormatHelpEntry(const std::string& term, const std::string& description) {
  const std::string indented_term = "  " + term;
  std::string entry = WrapText(description, kDescriptionColumn);
  if (indented_term.size() + 2 > kDescriptionColumn) return indented_term + "\n" + entry;
  return entry.replace(0, indented_term.size(), indented_term);
}

// Such as "-o, --output" or "--[no-]median".
std::string FormatFlagName(const CLI::Option& option) {
  const std::string short_name = option.get_snames().empty() ? "" : "-" + option.get_snames().front() + ", ";
  return std::format("{}--{}{}", short_name, option.get_fnames().empty() ? "" : "[no-]", option.get_lnames().front());
}

// Sorts the names, because `options` is ordered by address.
std::string JoinOptionNames(const std::set<CLI::Option*>& options) {
  std::set<std::string> names;
  for (const CLI::Option* option : options) names.insert(option->get_name());
  return CLI::detail::join(names, " and ");
}

std::string FormatOption(const CLI::Option& option) {
  std::string term = option.get_positional() ? option.get_name() : FormatFlagName(option);
  if (!option.get_positional() && option.get_items_expected_max() > 0) {
    // For a flag with a list of choices, CLI11's type name is "TEXT:{a,b}".
    const std::string type_name = option.get_type_name();
    term += " " + type_name.substr(type_name.find(':') + 1);
    if (option.get_allow_extra_args()) term += "...";
  }
  std::string description = option.get_description();
  const auto append_sentence = [&](const std::string& sentence) {
    description += (description.ends_with('.') ? " " : ". ") + sentence;
  };
  if (!option.get_default_str().empty()) append_sentence("Default: " + option.get_default_str());
  if (option.get_required() && !option.get_positional()) append_sentence("Required");
  if (!option.get_needs().empty()) append_sentence("Requires " + JoinOptionNames(option.get_needs()));
  if (!option.get_excludes().empty()) append_sentence("Excludes " + JoinOptionNames(option.get_excludes()));
  return FormatHelpEntry(term, description);
}

std::vector<std::string> ListSections(const CLI::App& app) {
  static constexpr std::array<std::string_view, 8> kOrder = {kOptionsSection,     kInputSection,     kOutputsSection,
                                                             kCalibrationSection, kStreamingSection, kServerSection,
                                                             kInProcessSection,   kVehiclesSection};
  std::vector<std::string> sections = app.get_groups();
  std::ranges::stable_sort(sections, {}, [](const std::string& title) { return std::ranges::find(kOrder, title); });
  return sections;
}

}  // namespace

std::string FormatHelp(const CLI::App& app, const std::string& command_name, const SectionSet& names_only_sections) {
  const auto positionals = app.get_options([](const CLI::Option* option) { return option->get_positional(); });
  const auto subcommands = app.get_subcommands([](const CLI::App* /*subcommand*/) { return true; });

  std::string help = std::format("{}\n\nUsage: {} [OPTIONS]", app.get_description(), command_name);
  for (const CLI::Option* option : positionals) {
    help += option->get_required() ? " " + option->get_name() : " [" + option->get_name() + "]";
  }
  help += subcommands.empty() ? "\n" : " SUBCOMMAND\n\nSubcommands:\n";
  for (const CLI::App* subcommand : subcommands) {
    help += FormatHelpEntry(subcommand->get_name(), subcommand->get_description());
  }
  if (!positionals.empty()) help += "\nArguments:\n";
  for (const CLI::Option* option : positionals) help += FormatOption(*option);

  for (const std::string& title : ListSections(app)) {
    const bool names_only = names_only_sections.contains(title);
    std::string body;
    for (const CLI::Option* option : app.get_options()) {
      if (option->get_positional() || option->get_group() != title) continue;
      body += names_only ? FormatFlagName(*option) + " " : FormatOption(*option);
    }
    if (!body.empty()) help += std::format("\n{}:\n{}", title, names_only ? WrapText(body, 2) : body);
  }
  if (!names_only_sections.empty()) {
    help += "\n--help-all describes every parameter, and `stereobp parameters` adds each preset's defaults.\n";
  }
  return help;
}

}  // namespace stereobp::cli
