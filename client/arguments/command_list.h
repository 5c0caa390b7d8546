#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "client/commands/commands.h"

namespace hack {

inline constexpr const char* kSourceHelp =
    "A folder or archive of images, class folders, boxes or shards; a table; Parquet, IDX, CIFAR, .npy or "
    ".npz files; s3://BUCKET/PREFIX; or server:PATH";

// Declares the commands of hackctl, or of a group such as `model`. Parsing sets `chosen` to the one that was
// typed.
class CommandList {
 public:
  using Run = std::function<void(const Context&)>;

  CommandList(CLI::App& parent, Run& chosen) : parent_(parent), chosen_(chosen) {}

  // `examples` has one on each line.
  CLI::App& Add(const char* name, const char* help, const std::string& examples, const Run& run) const;

  // A command with flags of its own, which live as long as it does.
  template <typename Flags>
  std::pair<CLI::App&, Flags&> Add(const char* name, const char* help, const std::string& examples,
                                   void (*run)(const Context&, const Flags&)) const {
    const auto flags = std::make_shared<Flags>();
    return {Add(name, help, examples, [run, flags](const Context& context) { run(context, *flags); }),
            *flags};
  }

  // A command whose one argument is a name.
  void AddWithName(const char* name, const char* help, const std::string& examples, const char* argument,
                   void (*run)(const Context&, const std::string&)) const;
  // The group's command `delete`.
  void AddDelete(const char* help, const char* argument,
                 void (*run)(const Context&, const DeleteFlags&)) const;

  CommandList AddGroup(const char* name, const char* help) const;

 private:
  CLI::App& parent_;
  Run& chosen_;
};

// Each has a file of its own, and adds its commands in the order of the help.
void AddTrainingCommands(const CommandList& commands);
void AddModelCommands(const CommandList& commands);
void AddResultCommands(const CommandList& commands);
void AddReviewCommands(const CommandList& commands);
void AddDaemonCommands(const CommandList& commands);

}  // namespace hack
