#include "client/arguments/command_list.h"

#include <absl/strings/str_replace.h>

namespace hack {

CLI::App& CommandList::Add(const char* name, const char* help, const std::string& examples,
                           const Run& run) const {
  CLI::App& command = *parent_.add_subcommand(name, help);
  command.footer("Examples:\n  " + absl::StrReplaceAll(examples, {{"\n", "\n  "}}));
  command.callback([&chosen = chosen_, run] { chosen = run; });
  return command;
}

void CommandList::AddWithName(const char* name, const char* help, const std::string& examples,
                              const char* argument, void (*run)(const Context&, const std::string&)) const {
  const auto [command, typed] = Add(name, help, examples, run);
  command.add_option(argument, typed)->type_name("")->required();
}

void CommandList::AddDelete(const char* help, const char* argument,
                            void (*run)(const Context&, const DeleteFlags&)) const {
  const std::string start = "hackctl " + parent_.get_name() + " delete photos";
  const auto [command, flags] = Add("delete", help, start + "@2\n" + start + " --all", run);
  command.add_option(argument, flags.name, "NAME@VERSION, or NAME if it has one version")
      ->type_name("")
      ->required();
  CLI::Option* const all = command.add_flag("--all", flags.all_versions, "Delete every version");
  if (run == DeleteDataset)
    command.add_flag("--unfinished", flags.unfinished, "Only give up the uploads that were cut short")
        ->excludes(all);
}

CommandList CommandList::AddGroup(const char* name, const char* help) const {
  return {*parent_.add_subcommand(name, help)
               ->require_subcommand(1)
               ->footer(std::string("`hackctl ") + name + " COMMAND --help` gives examples."),
          chosen_};
}

}  // namespace hack
