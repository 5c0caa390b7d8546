#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <iostream>
#include <map>

#include "client/commands/ranked_source.h"
#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/output/link_tree.h"
#include "client/output/whole_file.h"
#include "client/volumes/volume.h"
#include "hack/v1/job_service.grpc.pb.h"
#include "hack/v1/review_service.grpc.pb.h"
#include "proto/layout/class_names.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

// The images that stay, as files name them, and an account of the rest.
struct CleanedSet {
  std::vector<std::string> paths;
  std::vector<std::string> old_classes;
  std::vector<std::string> classes;
  std::int64_t dropped = 0;
  std::int64_t relabelled = 0;
  std::int64_t decided = 0;                      // by people
  std::map<std::string, std::int64_t> accepted;  // by finding
};

CleanedSet FetchCleanedSet(const Connection& daemon, const v1::Model& model, const ApplyFlags& flags) {
  v1::ApplyDecisionsRequest request;
  request.set_model(model.name());
  request.mutable_accept()->Assign(flags.accepted.begin(), flags.accepted.end());
  CleanedSet set;
  daemon.Stream(&v1::ReviewService::Stub::ApplyDecisions, request,
                [&](const v1::ApplyDecisionsResponse& part) {
                  for (const v1::CleanedImage& image : part.images()) {
                    if (image.verdict() != v1::VERDICT_UNSPECIFIED)
                      ++(image.accepted().empty() ? set.decided : set.accepted[image.accepted()]);
                    if (image.verdict() == v1::VERDICT_DROP) {
                      ++set.dropped;
                      continue;
                    }
                    const bool moves =
                        image.verdict() == v1::VERDICT_RELABEL && image.new_class() != image.class_name();
                    set.relabelled += moves ? 1 : 0;
                    set.paths.push_back(FromWire(image.id()));
                    set.old_classes.push_back(FromWire(image.class_name()));
                    set.classes.push_back(FromWire(moves ? image.new_class() : image.class_name()));
                  }
                });
  if (set.paths.empty())
    throw Failure(
        fmt::format("every image of {} is dropped, so there is nothing to write", ShortName(model.name())));
  return set;
}

// Where the ranking's paths start from: a folder or a bucket. Nothing if they name boxes, rows or the members
// of an archive. Throws Failure if they name files that it cannot find.
std::optional<fs::path> StartOfPaths(const v1::Model& model, const fs::path& source, bool is_typed,
                                     const std::vector<std::string>& paths) {
  const auto is_row = [](const std::string& path) {
    return path.find('#') != std::string::npos || std::ranges::all_of(path, absl::ascii_isdigit);
  };
  const bool are_rows = std::ranges::all_of(paths, is_row) || model.options().encoder() == "mlp";
  const bool is_file = source.has_extension() && (IsInBucket(source) || fs::is_regular_file(source));
  const std::string extension = absl::AsciiStrToLower(source.extension().string());
  const bool is_table = is_file && (extension == ".csv" || extension == ".tsv" || extension == ".jsonl");
  if (!are_rows && (IsInBucket(source) ? !is_file || is_table : IsInBucket(paths.front())))
    return is_table ? source.parent_path() : source;

  std::vector<fs::path> folders;
  if (!source.empty()) folders.push_back(FolderOfPaths(source));
  // Those of a manifest that lay beside the source start with the source's own name.
  if (!source.empty() && !is_file) folders.push_back(folders.front() / "..");
  // `rank` names a data set after its folder, unless it is told otherwise.
  if (!is_typed) folders.insert(folders.end(), {FromWire(BareName(model.dataset())), "."});
  if (std::optional<fs::path> folder = FolderWithFiles(folders, paths)) return folder;
  if (are_rows || (is_file && !is_table)) return std::nullopt;
  throw Failure(fmt::format(
      "cannot find the files of {}, such as '{}'{}; --source names the folder that such paths start from. If "
      "they "
      "are not on this machine, or lie in an archive, --out with --keep-paths writes them as they are",
      ShortName(model.name()), ToWire(paths.front()),
      source.empty() ? "" : ", in '" + ToWire(source.string()) + "'"));
}

// Paths are relative if the files lie under the manifest's own folder, so that both can be moved together.
void WriteManifest(const fs::path& out, const std::optional<fs::path>& start, const CleanedSet& set) {
  const std::string home = (fs::weakly_canonical(fs::absolute(out)).parent_path() / "").string();
  std::int64_t missing = 0;
  WriteWholeFile(out, [&](std::ostream& file) {
    const auto writer = MakeRowWriter(Format::kCsv, {"path", "label"}, file);
    for (std::size_t i = 0; i < set.paths.size(); ++i) {
      std::string path = start && !IsInBucket(set.paths[i]) ? (*start / set.paths[i]).string() : set.paths[i];
      if (std::error_code error; start && !IsInBucket(path) && !fs::exists(path, error)) ++missing;
      if (start && path.starts_with(home)) path.erase(0, home.size());
      writer->Write({{"path", ToWire(path)}, {"label", ToWire(set.classes[i])}});
    }
  });
  if (missing > 0)
    Warn(Counted(missing, "file is", "files are") + " no longer there, and `rank` will skip such rows");
}

void RequireLabelsInUtf8(const CleanedSet& set) {
  const auto odd =
      std::ranges::find_if(set.classes, [](const std::string& name) { return ToWire(name) != name; });
  if (odd == set.classes.end()) return;
  throw Failure(fmt::format("the class '{}' is not UTF-8, which a manifest's labels must be; use --link-into",
                            ToWire(*odd)));
}

void WriteLinks(const fs::path& folder, const fs::path& start, bool start_is_all_images,
                const CleanedSet& set) {
  LinkTree links(start, folder);
  if (start_is_all_images) links.RequireOutside(start);
  for (std::size_t i = 0; i < set.paths.size(); ++i)
    links.Add(set.paths[i], set.old_classes[i], set.classes[i]);
  links.Create();
}

// A word that is no flag, even if the name starts with a dash.
std::string PathWord(const fs::path& path) {
  return ShellWord(ToWire((path.native().starts_with('-') ? "./" : "") + path.string()));
}

// The options as they were asked for, so that the defaults suit the cleaned set.
std::string OptionsAgain(const Connection& daemon, const v1::Model& model) {
  v1::TrainingOptions options = model.options();
  options.clear_epochs();
  options.clear_size();
  options.clear_precision();
  if (!model.job().empty())
    options = daemon.CallOn(&v1::JobService::Stub::GetJob, model.job()).job().options();
  return TrainingWords(options);
}

// It keeps the data set's name, since decisions belong to that.
std::string RankAgain(const Connection& daemon, const v1::Model& model, const fs::path& written,
                      const CleanedSet& set) {
  const bool has_plain_labels = std::ranges::any_of(set.classes, IsMissingLabel);
  return fmt::format("{} rank {} --name {} --use-decisions{}{} --out {}", daemon.Command(), PathWord(written),
                     ShellWord(std::string(BareName(model.dataset()))), OptionsAgain(daemon, model),
                     has_plain_labels ? " --layout plain" : "",
                     PathWord(FromWire(NameFor(written)) + "-results"));
}

std::string TrainAgain(const Connection& daemon, const v1::Model& model) {
  return fmt::format("{} train {} --name {} --use-decisions{}", daemon.Command(),
                     ShellWord(std::string(ShortName(model.dataset()))),
                     ShellWord(std::string(BareName(model.name()))), OptionsAgain(daemon, model));
}

void PrintApplied(const Printer& printer, const v1::Model& model, const fs::path& written,
                  const CleanedSet& set, const std::string& next) {
  std::vector<std::string> causes{Counted(set.decided, "decision", "decisions")};
  for (const auto& [finding, count] : set.accepted)
    causes.push_back(fmt::format("{} accepted as {}", fmt::group_digits(count), finding));
  printer.Outcome({{"model", ShortName(model.name())},
                   {"out", ToWire(written.string())},
                   {"images", set.paths.size()},
                   {"dropped", set.dropped},
                   {"relabelled", set.relabelled},
                   {"decided", set.decided},
                   {"accepted", set.accepted},
                   {"next", next}},
                  fmt::format("wrote {} of {} to {}: {} dropped and {} relabelled, from {}",
                              Counted(std::ssize(set.paths), "image", "images"), ShortName(model.name()),
                              ToWire(written.string()), fmt::group_digits(set.dropped),
                              fmt::group_digits(set.relabelled), absl::StrJoin(causes, ", ")));
  if (!printer.json())
    std::cout << "\nTo train again, under a name for which the decisions hold:\n  " << Printable(next)
              << '\n';
}

}  // namespace

void Apply(const Context& context, const ApplyFlags& flags) {
  const Connection& daemon = context.daemon;
  const bool makes_links = !flags.link_into.empty();
  if (!makes_links && absl::AsciiStrToLower(flags.out.extension().string()) != ".csv")
    throw WrongUsage("apply needs --out with a name that ends in .csv, or else --link-into");
  // Nothing tells an earlier manifest from the user's own table of labels.
  if (std::error_code error; !makes_links && !flags.overwrites && fs::exists(flags.out, error)) {
    throw Failure(fmt::format("'{}' is there already; give --out another name, or add --overwrite",
                              ToWire(flags.out.string())));
  }
  if (!flags.source.empty()) RequireExists(flags.source);
  const v1::Model model = GetModel(daemon, daemon.NameIn(kModels, flags.model));
  const fs::path source = flags.source.empty() ? RememberedSource(daemon, model) : flags.source;
  const CleanedSet set = FetchCleanedSet(daemon, model, flags);
  const std::optional<fs::path> start =
      flags.keeps_paths ? std::nullopt : StartOfPaths(model, source, !flags.source.empty(), set.paths);

  if (!makes_links) {
    if (start) RequireLabelsInUtf8(set);
    WriteManifest(flags.out, start, set);
  } else if (!start || IsInBucket(*start) || IsInBucket(set.paths.front())) {
    throw Failure(
        fmt::format("'{}' is a box, a row, or part of an archive or a bucket, and no file that could be "
                    "linked to; --out lists such images",
                    ToWire(set.paths.front())));
  } else {
    // A manifest's folder holds other things too, so there is no harm in links under it.
    std::error_code error;
    WriteLinks(flags.link_into, *start,
               fs::equivalent(source, *start, error) || NameFor(*start) == BareName(model.dataset()), set);
  }
  if (!model.options().classes().empty())
    Warn("the model was trained with --class, so the other classes' images are left out");
  if (!start) {
    Note(fmt::format(
        "the paths are the ranking's own, and lead to no files, so `rank` cannot read this manifest{}",
        set.accepted.empty() ? "" : "; `train` honours decisions, and not what --accept did"));
  }
  const fs::path& written = makes_links ? flags.link_into : flags.out;
  PrintApplied(context.printer, model, written, set,
               start ? RankAgain(daemon, model, written, set) : TrainAgain(daemon, model));
}

}  // namespace hack
