// The commands for operators and for other programs.

#include "client/arguments/command_list.h"
#include "client/arguments/shared_flags.h"

namespace hack {
namespace {

void AddReadCommand(const CommandList& commands) {
  const auto [command, flags] =
      commands.Add("read", "Write a source's inputs as messages, for programs such as the Python client",
                   "hackctl read photos.zip > inputs.binpb", ReadSource);
  command.add_option("SOURCE", flags.source, kSourceHelp)->type_name("")->required();
  command.add_flag("--optional-labels", flags.optional_labels,
                   "Give an input with a blank label no class, and do not refuse it");
  command
      .add_option("--known-classes", flags.known_classes,
                  "A model's classes, each ended by a NUL; none is a wrapping folder")
      ->type_name("FILE");
  AddSourceFlags(command, flags.source_flags);
}

}  // namespace

void AddDaemonCommands(const CommandList& commands) {
  AddReadCommand(commands);
  commands.Add("status", "Show the daemon's device, cores, memory and queue",
               "hackctl --server gpu-node:50051 status", Status);
  commands.Add("health", "Ask whether a daemon is serving, with no token; fails unless it is",
               "hackctl --server gpu-node:50051 health", nullptr);
  commands.AddWithName("backup", "Copy the daemon's whole store into a new folder on this machine",
                       "hackctl backup /backups/monday", "DIR", Backup);
}

}  // namespace hack
