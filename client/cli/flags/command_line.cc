#include "client/cli/flags/command_line.h"

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <print>

#include "client/cli/commands/commands.h"
#include "client/cli/flags/client_flags.h"
#include "client/cli/flags/flag_types.h"
#include "client/cli/flags/help_formatter.h"
#include "client/cli/flags/param_flags.h"
#include "client/cli/flags/subcommand_flags.h"
#include "client/cli/output/console.h"
#include "proto/convert/params.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

// A subcommand's flags are declared only after it has been selected, which reduces startup time.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", STEREOBP_VERSION, "Print the version and exit");
    app_.require_subcommand(1);
    app_.formatter_fn([this](const CLI::App* app, const std::string& name, CLI::AppFormatMode mode) {
      return FormatHelp(*app, name, mode == CLI::AppFormatMode::All ? SectionSet() : param_flags_.advanced_sections());
    });
    AddMatchingCommand("match", "Compute disparity, depth or a point cloud from one stereo pair", RunMatch);
    AddMatchingCommand("stream", "Match image sequences, videos or V4L2 cameras", RunStream);
    AddLocalCommand("calibrate", "Calibrate a stereo camera from images of a chessboard", RunCalibrate);
    AddLocalCommand("calibration", "Convert calibration files to the service's JSON message", RunPrintCalibration);
    AddMatchingCommand("eval", "Measure accuracy on datasets with ground truth", RunEval);
    AddMatchingCommand("tune", "Optimize the parameters on datasets with ground truth", RunTune);
    AddMatchingCommand("bench", "Measure throughput and latency under load", RunBench);
    AddMatchingCommand("demo", "Stream a scene, print speed and accuracy, and write a visualization", RunDemo);
    AddQueryCommand("info", "Print a server's version, back end, limits and presets", RunInfo);
    AddQueryCommand("health", "Check a server's health; the exit status is 0 if it is serving", RunHealth);
    CLI::App& presets = *app_.add_subcommand("presets", "Print the built-in presets as JSON");
    presets.add_option("NAME", preset_name_, "Print only this preset, in the format that --params reads");
    presets.final_callback([this] { run_subcommand_ = [this] { return RunPresets(preset_name_); }; });
    app_.add_subcommand("parameters", "Print the parameter reference as Markdown")->final_callback([this] {
      run_subcommand_ = RunParameters;
    });
  }

  int ParseAndRun(int argc, char** argv) {
    constexpr int kUsageErrorStatus = 2;
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (argc == 1) std::print(stderr, "{}", app_.help());
      return app_.exit(error) == 0 ? 0 : kUsageErrorStatus;
    } catch (const InvalidArgument& error) {
      PrintMessage(error.what());
      return kUsageErrorStatus;
    }
    return run_subcommand_();
  }

 private:
  // A subcommand that matches frames, in this process or on a server.
  template <class Arguments>
  void AddMatchingCommand(const char* name, const char* description,
                          int (*run)(Client&, const v1::Params&, const Arguments&)) {
    CLI::App* command = app_.add_subcommand(name, description);
    command->preparse_callback([=, this](size_t) {
      const auto arguments = std::make_shared<Arguments>();
      command->set_help_all_flag("--help-all", "Print this help with a description of every parameter, and exit");
      AddSubcommandFlags(*command, *arguments);
      client_flags_.AddServerFlags(*command, "match in this process");
      client_flags_.AddInProcessFlags(*command);
      param_flags_.AddFlags(*command);
      run_subcommand_ = [=, this] {
        arguments->overwrite_guard.AddInputs(client_flags_.ListPaths());
        arguments->overwrite_guard.AddInputs({param_flags_.file_path()});
        const v1::Params params = param_flags_.LoadParams();
        // Validating here reports an error once instead of once per frame. Only a server can resolve its custom
        // presets.
        if (!client_flags_.has_server() || convert::HasBuiltInPreset(params)) convert::ResolveParams(params);
        return run(*client_flags_.MakeClient(), params, *arguments);
      };
    });
  }

  // A subcommand that needs neither a matcher nor a server.
  template <class Arguments>
  void AddLocalCommand(const char* name, const char* description, int (*run)(const Arguments&)) {
    CLI::App* command = app_.add_subcommand(name, description);
    command->preparse_callback([=, this](size_t) {
      const auto arguments = std::make_shared<Arguments>();
      AddSubcommandFlags(*command, *arguments);
      run_subcommand_ = [=] { return run(*arguments); };
    });
  }

  // A subcommand that sends one RPC to a server.
  void AddQueryCommand(const char* name, const char* description,
                       int (*run)(RemoteClient&, std::chrono::milliseconds)) {
    CLI::App* command = app_.add_subcommand(name, description);
    command->preparse_callback([=, this](size_t) {
      command->add_option("--timeout", query_timeout_s_, "How long to wait for the response")
          ->type_name("SECONDS")
          ->capture_default_str()
          ->check(MakeRangeValidator(0.001, 1e8));
      client_flags_.AddServerFlags(*command, kDefaultAddress);
      run_subcommand_ = [=, this] {
        const double timeout_s = std::max(query_timeout_s_, client_flags_.connect_timeout_s());
        return run(*client_flags_.MakeRemoteClient(), ConvertToMilliseconds(timeout_s));
      };
    });
  }

  CLI::App app_{"Stereo matching by belief propagation, in this process or on a server", "stereobp"};
  ClientFlags client_flags_;
  ParamFlags param_flags_;
  std::string preset_name_;
  double query_timeout_s_ = 5;
  std::function<int()> run_subcommand_;
};

}  // namespace

int RunCommandLine(int argc, char** argv) { return CommandLine().ParseAndRun(argc, argv); }

}  // namespace stereobp::cli
