#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "tests/e2e/process.h"
#include "tests/e2e/programs.h"

namespace hack {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

MATCHER_P2(FailsWith, status, words, "") {
  return arg.status == status && arg.err.find(words) != std::string::npos;
}

// `count` PNG files of soft bars at about `angle` radians, named from `first`.png up.
void WriteBars(const std::filesystem::path& folder, double angle, int count, int first = 0);

// A real daemon on a loopback port, with a scratch folder. `shapes` has two classes of 40 images.
class Service : public testing::Test {
 protected:
  void SetUp() override;

  // Kills the daemon, if there is one, and starts another on the same data.
  void StartDaemon(const Words& flags = {});

  Words Command(const Words& arguments) const;
  Outcome Try(const Words& arguments) const { return Process(Command(arguments)).Wait(); }
  // These throw if the command fails.
  std::string Run(const Words& arguments) const;
  Json Document(Words arguments) const;
  std::vector<Json> Rows(Words arguments) const;
  std::map<std::string, Json> RowsByPath(Words arguments) const;

  // Briefly trains the model "shapes".
  void TrainShapes(Words flags = {}) const;

  Scratch scratch;
  std::filesystem::path shapes = scratch / "shapes";
  std::unique_ptr<Process> daemon;
  std::string address;
};

}  // namespace hack
