#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <iostream>
#include <map>

#include "client/commands/steps.h"
#include "client/output/console.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

using ChangeCounts = std::map<std::string, std::int64_t>;

// As "cats/1.jpg" and "photos/cats/1.jpg" do. Ranking a cleaned manifest does that to every path.
bool DifferOnlyInStart(const std::string& one, const std::string& other) {
  return one.ends_with("/" + other) || other.ends_with("/" + one);
}

std::string ChangesInWords(const ChangeCounts& counts) {
  constexpr std::array<std::pair<const char*, const char*>, 7> kPhrases{
      {{"added", "added"},
       {"removed", "removed"},
       {"moved", "moved to another class"},
       {"findings", "with other findings"},
       {"outlier", "an outlier in only one"},
       {"renamed", "renamed"},
       {"replaced", "replaced"}}};
  std::vector<std::string> parts;
  for (const auto& [word, phrase] : kPhrases) {
    if (const auto counted = counts.find(word); counted != counts.end())
      parts.push_back(fmt::format("{} {}", fmt::group_digits(counted->second), phrase));
  }
  return parts.empty() ? "no image changed" : absl::StrJoin(parts, ", ");
}

// Such as "mislabelled 12 -> 0, copy 3 -> 3".
std::string FindingsInWords(const v1::Model& before, const v1::Model& after) {
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> counts;
  for (const v1::FindingCount& counted : before.findings())
    counts[counted.finding()].first = counted.image_count();
  for (const v1::FindingCount& counted : after.findings())
    counts[counted.finding()].second = counted.image_count();
  return absl::StrJoin(counts, ", ", [](std::string* out, const auto& counted) {
    *out += fmt::format("{} {} -> {}", counted.first, fmt::group_digits(counted.second.first),
                        fmt::group_digits(counted.second.second));
  });
}

}  // namespace

void Diff(const Context& context, const DiffFlags& flags) {
  const Connection& daemon = context.daemon;
  const v1::Model before = GetModel(daemon, daemon.NameIn(kModels, flags.model));
  const v1::Model after = GetModel(daemon, daemon.NameIn(kModels, flags.other_model));
  v1::DiffModelsRequest request;
  request.set_model(before.name());
  request.set_other_model(after.name());
  const Format format = FormatOf(context, flags.rows);
  const auto writer =
      MakeRowWriter(format,
                    {"path", "changes", "old_class", "new_class", "old_findings", "new_findings", "old_norm",
                     "new_norm", "old_outlier", "new_outlier", "old_path"},
                    std::cout,
                    {.width = OutputWidth(),
                     .spare = {{"old_norm", "new_norm"}, {"old_path"}, {"old_outlier", "new_outlier"}}});
  ChangeCounts counts;
  std::int64_t restarted = 0;
  daemon.Stream(&v1::ModelService::Stub::DiffModels, request, [&](const v1::DiffModelsResponse& part) {
    for (v1::ImageChange change : part.changes()) {
      std::vector<std::string> words = absl::StrSplit(change.changes(), ' ', absl::SkipEmpty());
      if (!flags.all && DifferOnlyInStart(change.before().id(), change.after().id()))
        restarted += static_cast<std::int64_t>(std::erase(words, "renamed"));
      for (const std::string& word : words) ++counts[word];
      change.set_changes(absl::StrJoin(words, " "));
      if (!words.empty()) writer->Write(ToJson(change));
    }
  });
  writer->Flush();

  // The summary is part of a table, and must stay out of a file.
  const auto say = [&](const std::string& line) {
    format == Format::kTable ? static_cast<void>(std::cout << Printable(line) << '\n') : Note(line);
  };
  if (format == Format::kTable && !counts.empty()) say("");
  say(fmt::format("from {} ({}) to {} ({}): {}", ShortName(before.name()),
                  Counted(before.image_count(), "image", "images"), ShortName(after.name()),
                  Counted(after.image_count(), "image", "images"), ChangesInWords(counts)));
  if (const std::string findings = FindingsInWords(before, after); !findings.empty())
    say("findings: " + findings);
  if (restarted > 0)
    say(Counted(restarted, "path only starts", "paths only start") +
        " from another folder; --all counts that as renamed");
}

}  // namespace hack
