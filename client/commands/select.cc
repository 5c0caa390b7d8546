#include <fmt/ranges.h>
#include <unistd.h>

#include "client/commands/batcher.h"
#include "client/commands/new_images.h"
#include "client/commands/ranked_source.h"
#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/output/link_tree.h"
#include "client/output/progress.h"
#include "client/sources/path_stream.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/layout/class_names.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

constexpr int kCandidatesAtOnce = 256;

// Prints the chosen images, or links to them, or both.
class Selection {
 public:
  Selection(const Context& context, const SelectFlags& flags, std::optional<LinkTree> links)
      : printer_(context.printer),
        folder_(flags.link_into),
        links_(std::move(links)),
        prints_rows_(!links_ || !flags.rows.format.empty() || printer_.json()),
        writer_(MakeImageWriter(FormatOf(context, flags.rows), RankingColumns())) {}

  // `file` is where its link leads.
  void Add(const v1::ScoredImage& image, const std::string& file) {
    if (links_) links_->Add(file, FromWire(image.class_name()), FromWire(image.class_name()));
    if (prints_rows_) writer_->Write(ToJson(image));
    ++count_;
  }

  void Finish() const {
    writer_->Flush();
    if (!links_) return;
    links_->Create();
    const std::string outcome =
        fmt::format("linked {} into {}", Counted(count_, "image", "images"), ToWire(folder_.string()));
    prints_rows_ ? Note(outcome) : printer_.Outcome({}, outcome);
  }

 private:
  const Printer& printer_;
  fs::path folder_;
  std::optional<LinkTree> links_;
  bool prints_rows_;
  std::unique_ptr<RowWriter> writer_;
  std::int64_t count_ = 0;
};

void SelectTrainingImages(const Context& context, const SelectFlags& flags) {
  if (!flags.link_into.empty() && flags.source.empty())
    throw WrongUsage("--link-into needs --source, the folder that was ranked");
  v1::SelectImagesRequest request;
  request.set_model(GetModel(context.daemon, context.daemon.NameIn(kModels, flags.model)).name());
  request.set_fraction(flags.fraction);
  request.set_count(flags.count);
  request.set_strategy(flags.strategy);
  request.set_seed(flags.seed);
  request.set_class_name(ToWire(flags.rows.class_name));
  std::optional<LinkTree> links;
  if (!flags.link_into.empty()) links.emplace(flags.source, flags.link_into).RequireOutside(flags.source);
  Selection selection(context, flags, std::move(links));
  context.daemon.Stream(&v1::ModelService::Stub::SelectImages, request,
                        [&](const v1::SelectImagesResponse& part) {
                          for (const v1::ScoredImage& image : part.images())
                            selection.Add(image, FromWire(image.id()));
                        });
  selection.Finish();
}

// Standard input is read to its end first, so that the whole call can be made again if the daemon restarts.
std::vector<fs::path> CandidateSources(const SelectFlags& flags) {
  std::vector<fs::path> sources;
  const auto add = [&](const fs::path& path) { sources.push_back(path); };
  for (const fs::path& path : flags.new_sources) {
    if (path != "-") RequireExists(path);
    path == "-" ? ReadPaths(STDIN_FILENO, add, [] {}) : add(path);
  }
  return sources;
}

v1::SelectNewImagesResponse OfferCandidates(const Connection& daemon, v1::SelectNewImagesRequest request,
                                            const NewImages& images, const std::vector<fs::path>& sources) {
  struct Refused {};  // the daemon has ended the call, and its status says why
  v1::SelectNewImagesResponse response;
  daemon.Check(daemon.Persist([&](grpc::ClientContext& context) {
    const auto writer = v1::ModelService::Stub(daemon.channel()).SelectNewImages(&context, &response);
    ProgressMeter meter;
    double fraction = 0;
    Batcher batcher(kCandidatesAtOnce, [&](Inputs inputs) {
      *request.mutable_inputs() = std::move(inputs);
      if (!writer->Write(request)) throw Refused();
      meter.Show("choosing", fraction);
    });
    try {
      for (std::size_t i = 0; i < sources.size(); ++i) {
        images.Read(sources[i], [&](v1::Input& input, const std::string& /*source_name*/, double read) {
          fraction = (static_cast<double>(i) + read) / static_cast<double>(sources.size());
          batcher.Add(std::move(input));
        });
      }
      batcher.Flush();
    } catch (const Refused&) {
      return writer->Finish();
    }
    if (request.inputs().empty())
      throw Failure("found nothing to choose from; expected image files such as JPEG or PNG");
    writer->WritesDone();
    grpc::Status status = writer->Finish();
    if (status.ok()) meter.Finish();
    return status;
  }));
  return response;
}

void ReportPassedOver(const v1::SelectNewImagesResponse& response) {
  if (!response.skipped_files().empty()) {
    const v1::SkippedFile& first = response.skipped_files(0);
    const std::string cause = fmt::format("'{}': {}", first.id(), first.reason());
    if (response.skipped_count() >= response.input_count())
      throw Failure("nothing could be scored; " + cause);
    Warn(fmt::format("skipped {}, such as {}", Counted(response.skipped_count(), "file", "files"), cause));
  }
  std::vector<std::string> counts;
  counts.reserve(response.passed_over_size());
  for (const v1::FindingCount& counted : response.passed_over())
    counts.push_back(fmt::format("{} ({})", counted.finding(), fmt::group_digits(counted.image_count())));
  Note(fmt::format("{} chose {} of {}{}{}", ShortName(response.model()),
                   fmt::group_digits(response.images_size()),
                   Counted(response.input_count(), "image", "images"),
                   counts.empty() ? "" : "; passed over: ", fmt::join(counts, ", ")));
}

// Where the ids of these sources' images start from.
fs::path FolderOfCandidates(const SelectFlags& flags, bool has_several_sources) {
  if (has_several_sources) return ".";
  const fs::path& source =
      flags.source_flags.images.empty() ? flags.new_sources.front() : flags.source_flags.images;
  const fs::path folder = FolderOfPaths(source);
  if (std::error_code error; fs::is_directory(folder, error)) return folder;
  throw Failure(fmt::format("'{}' is not on this machine, so nothing can link to it; leave --link-into out",
                            ToWire(source.string())));
}

void SelectNewImages(const Context& context, const SelectFlags& flags) {
  const Connection& daemon = context.daemon;
  v1::SelectNewImagesRequest request;
  request.set_model(daemon.NameIn(kModels, flags.model));
  request.set_count(flags.count);
  request.set_seed(flags.seed);
  SourceOptions options = flags.source_flags;
  for (const Json& listed : ClassesOf(daemon, GetModel(daemon, request.model()).name()))
    options.known_classes.insert(ClassKey(FromWire(listed["class"].get<std::string>())));
  const bool has_several_sources = flags.new_sources.size() > 1 || flags.new_sources.front() == "-";
  const std::vector<fs::path> sources = CandidateSources(flags);
  std::optional<LinkTree> links;
  if (!flags.link_into.empty()) {
    links.emplace(FolderOfCandidates(flags, has_several_sources), flags.link_into);
    for (const fs::path& source : sources) {
      if (std::error_code error; fs::is_directory(source, error)) links->RequireOutside(source);
    }
  }
  const v1::SelectNewImagesResponse response =
      OfferCandidates(daemon, request, NewImages(daemon, options, has_several_sources), sources);
  ReportPassedOver(response);
  Selection selection(context, flags, std::move(links));
  for (const v1::ScoredImage& image : response.images()) {
    // One image's id is its own path, as it was typed.
    const fs::path file = FromWire(image.id());
    selection.Add(image, !has_several_sources && file == sources.front() ? file.filename() : file);
  }
  selection.Finish();
}

}  // namespace

void Select(const Context& context, const SelectFlags& flags) {
  if (flags.fraction == 0 && flags.count == 0) throw WrongUsage("select needs --fraction or --count");
  (flags.new_sources.empty() ? SelectTrainingImages : SelectNewImages)(context, flags);
}

}  // namespace hack
