// The commands of the group `model`.

#include "client/arguments/command_list.h"
#include "client/arguments/shared_flags.h"

namespace hack {
namespace {

void AddAliasCommands(const CommandList& group) {
  const auto [command, flags] =
      group.Add("alias", "Make MODEL@NAME mean one version, for every caller at once",
                "hackctl model alias photos@2 prod\n"
                "hackctl model alias photos@staging prod\n"
                "hackctl model alias --delete photos@staging",
                AliasModel);
  AddModelArgument(command, flags.model);
  command.add_option("NAME", flags.alias, "The alias, such as prod. It is made if it is new")->type_name("");
  command.add_flag("--delete", flags.is_deletion, "Delete the alias MODEL@NAME; its version stays");
  group.AddWithName("rollback", "Take back an alias's last move; once more takes back the one before",
                    "hackctl model rollback photos@prod", "MODEL@NAME", RollBackAlias);
  group.AddWithName("history", "List who moved a model's aliases, and when",
                    "hackctl model history photos\nhackctl model history photos@prod", "MODEL",
                    ShowAliasHistory);
}

}  // namespace

void AddModelCommands(const CommandList& commands) {
  const CommandList group =
      commands.AddGroup("model", "List, show, delete, export or import models, or move their aliases");
  group.Add("list", "List every version of every model", "hackctl model list", ListModels);
  group.AddWithName("show", "Show a model's options, classes and skipped files", "hackctl model show photos",
                    "MODEL", ShowModel);
  group.AddDelete("Delete a model and its ranking", "MODEL", DeleteModel);
  const auto [saver, saved] =
      group.Add("export", "Write a model to one file, with its ranking and thumbnails",
                "hackctl model export photos photos.hack", ExportModel);
  AddModelArgument(saver, saved.model);
  saver.add_option("FILE", saved.file)->type_name("")->required();
  const auto [loader, loaded] =
      group.Add("import", "Add an exported model, as the next version of its name",
                "hackctl --server gpu-node:50051 model import photos.hack", ImportModel);
  loader.add_option("FILE", loaded.file)->type_name("")->required();
  loader.add_option("--name", loaded.model, "Of the model [the one in the file]")
      ->type_name("MODEL")
      ->check(ValidName());
  AddAliasCommands(group);
}

}  // namespace hack
