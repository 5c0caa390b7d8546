#include "client/command_line.h"

#include <CLI/CLI.hpp>

#include "client/arguments/command_list.h"
#include "client/arguments/shared_flags.h"
#include "client/errors/failure.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

// "hackctl job show", as far as it was typed.
std::string TypedCommand(const CLI::App& app) {
  const std::vector<CLI::App*> typed = app.get_subcommands();
  return app.get_name() + (typed.empty() ? "" : " " + TypedCommand(*typed.front()));
}

}  // namespace

std::optional<Invocation> ParseCommandLine(int argc, char** argv) {
  CLI::App app("Which of your images are typical, and which are odd?", "hackctl");
  app.footer(
      "Examples:\n  hackctl rank photos --out results\n  hackctl score photos new.jpg\n\n`hackctl COMMAND "
      "--help` says more.");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", HACK_VERSION);
  app.fallthrough()->require_subcommand(1);
  Invocation invocation;
  AddRouteFlags(app, invocation.flags.route);
  app.add_option("--project", invocation.flags.project, "The project to work in [default]")
      ->type_name("NAME")
      ->envname("HACK_PROJECT");
  app.add_flag("--json", invocation.flags.json, "Print results as JSON");
  const CommandList commands(app, invocation.command);
  AddTrainingCommands(commands);
  AddModelCommands(commands);
  AddResultCommands(commands);
  AddReviewCommands(commands);
  AddDaemonCommands(commands);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      app.exit(error);
      return std::nullopt;
    }
    const std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
    const std::string fault = unknown.empty() ? error.what() : "unexpected '" + unknown.front() + "'";
    throw WrongUsage(ToWire(fault + "; see `" + TypedCommand(app) + " --help`"));
  }
  return invocation;
}

}  // namespace hack
