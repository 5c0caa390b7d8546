#include "tests/e2e/service.h"

#include <opencv2/imgcodecs.hpp>

#include "tests/core/pictures.h"

namespace hack {

void WriteBars(const std::filesystem::path& folder, double angle, int count, int first) {
  const Features bars = Bars({.channels = 1, .side = 28}, angle, count, first);
  std::filesystem::create_directories(folder);
  for (int i = 0; i < count; ++i) {
    const cv::Mat image(28, 28, CV_8U, const_cast<std::uint8_t*>(bars.row(i).data()));
    cv::imwrite(folder / (std::to_string(first + i) + ".png"), image);
  }
}

void Service::SetUp() {
  WriteBars(shapes / "level", 0, 40);
  WriteBars(shapes / "upright", 1.57, 40, 100);
  StartDaemon();
}

void Service::StartDaemon(const Words& flags) {
  Words command{HackdPath(), "--data-dir", scratch / "data", "--listen", "127.0.0.1:0"};
  command.insert(command.end(), flags.begin(), flags.end());
  daemon.reset();
  daemon = std::make_unique<Process>(command);
  WaitUntil("the daemon listens", [&] {
    const std::string log = daemon->err();
    if (!daemon->Running()) throw std::runtime_error(log);
    const std::size_t start = log.find("127.0.0.1:");
    if (start != std::string::npos) address = log.substr(start, log.find('\n', start) - start);
    return start != std::string::npos;
  });
}

Words Service::Command(const Words& arguments) const {
  Words command{HackctlPath(), "--server", address};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::string Service::Run(const Words& arguments) const {
  const Outcome outcome = Try(arguments);
  if (outcome.status != 0) throw std::runtime_error(testing::PrintToString(arguments) + ": " + outcome.err);
  return outcome.out;
}

Json Service::Document(Words arguments) const {
  arguments.insert(arguments.begin(), "--json");
  return Json::parse(Run(arguments));
}

std::vector<Json> Service::Rows(Words arguments) const {
  arguments.insert(arguments.end(), {"--format", "jsonl"});
  std::istringstream lines(Run(arguments));
  std::vector<Json> rows;
  for (std::string line; std::getline(lines, line);) rows.push_back(Json::parse(line));
  return rows;
}

std::map<std::string, Json> Service::RowsByPath(Words arguments) const {
  std::map<std::string, Json> rows;
  for (const Json& row : Rows(std::move(arguments))) rows[row["path"]] = row;
  return rows;
}

void Service::TrainShapes(Words flags) const {
  flags.insert(flags.begin(), {"rank", shapes, "--out", scratch / "out", "--epochs", "6"});
  Run(flags);
}

}  // namespace hack
