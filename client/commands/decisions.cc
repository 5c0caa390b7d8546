#include <fmt/ranges.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <span>
#include <sstream>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/tables/decisions_file.h"
#include "hack/v1/review_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

using DecisionRows = std::span<const DecisionRow>;

// A pipe cannot be read twice, as a table is.
SharedFile DecisionsFileAt(const std::filesystem::path& path) {
  if (path == "-") return InMemory("standard input", (std::ostringstream() << std::cin.rdbuf()).str());
  if (SharedFile file = OpenLocalFile(path)) return file;
  std::ifstream pipe(path, std::ios::binary);
  if (!pipe || (pipe.peek(), pipe.bad()))
    throw BrokenSource(path, std::string("cannot be read: ") + std::strerror(errno));
  return InMemory(path, (std::ostringstream() << pipe.rdbuf()).str());
}

// The last row for each image, in the file's order.
std::vector<DecisionRow> StandingRows(std::vector<DecisionRow> rows) {
  std::map<std::pair<std::string, std::string>, std::size_t> last_lines;
  for (const DecisionRow& row : rows) last_lines[{row.path, row.old_class}] = row.line;
  std::erase_if(rows,
                [&](const DecisionRow& row) { return last_lines[{row.path, row.old_class}] != row.line; });
  return rows;
}

// Records a file's decisions about one version of a model.
class Decider {
 public:
  Decider(const Connection& daemon, std::string model, std::filesystem::path file)
      : daemon_(daemon), model_(std::move(model)), file_(std::move(file)) {}

  // `find` writes "./" in front of its paths. A ranking's paths seldom have it, but they may.
  void MatchLeadingDots(std::vector<DecisionRow>& rows) const {
    const auto is_dotted = [](const DecisionRow& row) { return row.path.starts_with("./"); };
    const auto first = std::ranges::find_if(rows, is_dotted);
    if (first == rows.end() || Check({&*first, 1}).ok()) return;
    for (DecisionRow& row : rows) {
      if (is_dotted(row)) row.path.erase(0, 2);
    }
  }

  // One request is all or nothing. Where it takes several, each is checked before any is recorded.
  // Returns how many earlier decisions it changed.
  std::int64_t Record(DecisionRows rows) const {
    const std::vector<DecisionRows> parts = Parts(rows);
    for (const DecisionRows part : parts) {
      if (parts.size() > 1) Require(part, Check(part));
    }
    std::int64_t replaced = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      v1::DecideResponse response;
      const grpc::Status status = Send(parts[i], /*validate_only=*/false, response);
      if (i > 0 && !status.ok())
        Warn("only some of the decisions were recorded; it is safe to give the file again");
      i > 0 ? daemon_.Check(status) : Require(parts[i], status);
      replaced += response.replaced_count();
    }
    return replaced;
  }

 private:
  static std::vector<DecisionRows> Parts(DecisionRows rows) {
    constexpr std::size_t kMostRows = 100'000;
    constexpr std::size_t kMostTextBytes = 6 << 20;
    std::vector<DecisionRows> parts;
    do {
      std::size_t count = 0;
      for (std::size_t bytes = 0; count < std::min(rows.size(), kMostRows) && bytes < kMostTextBytes; ++count)
        bytes += rows[count].path.size() + rows[count].new_class.size() + rows[count].old_class.size();
      parts.push_back(rows.first(count));
      rows = rows.subspan(count);
    } while (!rows.empty());
    return parts;
  }

  grpc::Status Check(DecisionRows rows) const {
    v1::DecideResponse response;
    return Send(rows, /*validate_only=*/true, response);
  }

  grpc::Status Send(DecisionRows rows, bool validate_only, v1::DecideResponse& response) const {
    v1::DecideRequest request;
    request.set_model(model_);
    request.set_author(author_);
    request.set_validate_only(validate_only);
    for (const DecisionRow& row : rows) {
      v1::NewDecision& decision = *request.add_decisions();
      decision.set_id(ToWire(row.path));
      decision.set_verdict(row.verdict);
      decision.set_new_class(ToWire(row.new_class));
      decision.set_class_name(ToWire(row.old_class));
    }
    return daemon_.Persist([&](grpc::ClientContext& context) {
      return v1::ReviewService::Stub(daemon_.channel()).Decide(&context, request, &response);
    });
  }

  // The daemon knows nothing of lines, so the row at fault is found by halving.
  void Require(DecisionRows rows, const grpc::Status& status) const {
    const grpc::StatusCode code = status.error_code();
    const bool may_be_a_row =
        code == grpc::INVALID_ARGUMENT || code == grpc::NOT_FOUND || code == grpc::RESOURCE_EXHAUSTED;
    if (!may_be_a_row || rows.empty() || !Check({}).ok()) return daemon_.Check(status);
    while (rows.size() > 1) {
      const DecisionRows half = rows.first(rows.size() / 2);
      rows = Check(half).ok() ? rows.subspan(half.size()) : half;
    }
    const grpc::Status cause = Check(rows);
    if (cause.ok()) return daemon_.Check(status);
    throw Failure(fmt::format("line {} of '{}': {}; nothing was recorded", rows.front().line,
                              ToWire(file_.string()), cause.error_message()));
  }

  const Connection& daemon_;
  std::string model_;
  std::filesystem::path file_;
  std::string author_ = LoginName();
};

// A new class is allowed, but is as likely a slip of the keys.
void WarnOfNewClasses(const Connection& daemon, const std::string& model, DecisionRows rows) {
  constexpr std::size_t kMostNamed = 10;
  std::set<std::string> added;
  for (const DecisionRow& row : rows) {
    if (!row.new_class.empty()) added.insert(ToWire(row.new_class));
  }
  if (added.empty()) return;
  for (const Json& listed : ClassesOf(daemon, model)) added.erase(listed["class"].get<std::string>());
  if (added.empty()) return;
  Warn(fmt::format(
      "{} new to {}: '{}'{}", Counted(std::ssize(added), "class is", "classes are"), ShortName(model),
      fmt::join(added.begin(), std::next(added.begin(), std::min(added.size(), kMostNamed)), "', '"),
      added.size() > kMostNamed ? " and more" : ""));
}

}  // namespace

void Decide(const Context& context, const DecideFlags& flags) {
  const Connection& daemon = context.daemon;
  const std::string model = GetModel(daemon, daemon.NameIn(kModels, flags.model)).name();
  const SharedFile file = DecisionsFileAt(flags.file);
  std::vector<DecisionRow> rows = ReadDecisions(file);
  const Decider decider(daemon, model, file->name());
  decider.MatchLeadingDots(rows);
  rows = StandingRows(std::move(rows));
  const std::int64_t replaced = decider.Record(rows);
  if (replaced > 0) Warn("that changed " + Counted(replaced, "earlier decision", "earlier decisions"));
  WarnOfNewClasses(daemon, model, rows);

  const auto count = [&](v1::Verdict verdict) {
    return std::ranges::count(rows, verdict, &DecisionRow::verdict);
  };
  const std::int64_t undecided = count(v1::VERDICT_UNSPECIFIED);
  const auto digits = [&](v1::Verdict verdict) { return fmt::group_digits(count(verdict)); };
  context.printer.Outcome(
      {{"model", ShortName(model)},
       {"keep", count(v1::VERDICT_KEEP)},
       {"drop", count(v1::VERDICT_DROP)},
       {"relabel", count(v1::VERDICT_RELABEL)},
       {"undecided", undecided},
       {"replaced", replaced}},
      fmt::format(
          "recorded {} about {}: {} to keep, {} to drop, {} to relabel{}",
          Counted(std::ssize(rows) - undecided, "decision", "decisions"), ShortName(model),
          digits(v1::VERDICT_KEEP), digits(v1::VERDICT_DROP), digits(v1::VERDICT_RELABEL),
          undecided > 0 ? "; " + Counted(undecided, "image is", "images are") + " now undecided" : ""));
}

void ListDecisions(const Context& context, const DecisionsFlags& flags) {
  const Connection& daemon = context.daemon;
  const v1::Model listed = GetModel(daemon, daemon.NameIn(kModels, flags.model));
  const std::string& model = listed.name();
  // What is redirected is there to be edited, and given to `decide`.
  const bool is_a_file = flags.rows.format.empty() && !context.printer.json() && isatty(STDOUT_FILENO) == 0;
  const auto writer = MakeRowWriter(is_a_file ? Format::kCsv : FormatOf(context, flags.rows),
                                    {"path", "decision", "class", "author", "time", "old_class"}, std::cout);
  v1::ListDecisionsRequest request;
  request.set_page_size(10'000);
  std::int64_t count = 0;
  const auto write = [&](const v1::ListDecisionsResponse& page) {
    for (const v1::Decision& decision : page.decisions()) writer->Write(ToJson(decision));
    count += page.decisions_size();
    return true;
  };
  daemon.ForEachPage(&v1::ReviewService::Stub::ListDecisions, model, write, request);
  writer->Flush();
  if (listed.options().use_decisions()) {
    Note(
        fmt::format("{} was trained with --use-decisions, so it lacks what was dropped by then, and what was "
                    "relabelled reads as keep; a version that was trained without that flag lists those",
                    ShortName(model)));
  } else if (count == 0) {
    Note(fmt::format("nothing is decided about {} yet; `hackctl ui` and `hackctl decide` record decisions",
                     ShortName(model)));
  }
}

}  // namespace hack
