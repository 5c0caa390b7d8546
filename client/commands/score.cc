#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>
#include <map>
#include <ranges>
#include <set>

#include "client/commands/batcher.h"
#include "client/commands/new_images.h"
#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/output/progress.h"
#include "client/sources/path_stream.h"
#include "hack/v1/scoring_service.grpc.pb.h"
#include "proto/layout/class_names.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

constexpr int kInputsAtOnce = 256;

// The class that each image is judged against: --class, else its source's, else the one that fits best.
class ClassChooser {
 public:
  ClassChooser(const Connection& daemon, const v1::Model& model, const ScoreFlags& flags)
      : forced_(ToWire(flags.rows.class_name)), best_(flags.best_class || model.options().unlabelled()) {
    for (const Json& listed : ClassesOf(daemon, model.name()))
      known_.insert(listed["class"].get<std::string>());
    for (const std::string& name : known_) by_key_.try_emplace(ClassKey(FromWire(name)), name);
    if (forced_.empty() || known_.contains(forced_)) return;
    throw Failure(fmt::format("model '{0}' has no class '{1}'; `hackctl model show {0}` lists its classes",
                              ShortName(model.name()), forced_));
  }

  // A folder of images has one class, its own name.
  std::string Choose(const std::string& given, const std::string& source_name) {
    if (best_ || !forced_.empty()) return forced_;
    const std::string& name = given.empty() ? source_name : given;
    if (known_.contains(name)) return name;
    if (const auto alike = by_key_.find(ClassKey(FromWire(name))); alike != by_key_.end())
      return alike->second;
    if (!given.empty() && warned_.insert(given).second) {
      Warn(fmt::format("the model has no class '{}'; its images are judged against the class that fits best",
                       given));
    }
    return "";
  }

  std::set<std::string> Keys() const {
    const auto keys = std::views::keys(by_key_);
    return {keys.begin(), keys.end()};
  }

 private:
  std::string forced_;
  bool best_;
  std::set<std::string> known_;
  std::map<std::string, std::string> by_key_;
  std::set<std::string> warned_;
};

// Sends batches over a stream, or over another if that is lost, and writes their answers.
class ScoreStream {
 public:
  ScoreStream(const Connection& daemon, const std::string& model, const ScoreFlags& flags, RowWriter& writer)
      : daemon_(daemon), writer_(writer) {
    request_.set_model(model);
    if (flags.rows.threshold) request_.set_threshold(*flags.rows.threshold);
    request_.set_with_heat_maps(flags.regions);
  }

  void Send(Inputs& inputs) {
    request_.mutable_inputs()->Swap(&inputs);
    const absl::Cleanup give_back = [&] { request_.mutable_inputs()->Swap(&inputs); };
    v1::StreamScoreResponse response;
    if (uses_stream_) AskOverStream(response);
    if (!uses_stream_) AskInACall(response);
    for (int i = 0; i < response.images_size(); ++i) {
      const v1::ScoredImage& image = response.images(i);
      Json row = ToJson(image);
      if (i < response.heat_maps_size()) row.update(RegionOf(response.heat_maps(i)));
      row["model"] = ShortName(response.model());
      writer_.Write(row);
      if (image.error().empty()) {
        ++scored_;
        for (const std::string_view word : absl::StrSplit(image.findings(), ' ', absl::SkipEmpty()))
          ++findings_[std::string(word)];
        names_originals_ |= !image.duplicate_of().empty();
      } else if (failed_++ == 0) {
        first_error_ = fmt::format("'{}': {}", image.id(), image.error());
      }
    }
  }

  // Throws Failure if nothing was scored, unless there was no input and `may_be_empty`.
  void Close(bool may_be_empty) {
    EndStream();
    if (scored_ == 0 && (failed_ > 0 || !may_be_empty))
      throw Failure(failed_ > 0 ? "nothing could be scored; " + first_error_
                                : "found nothing to score; expected image files such as JPEG or PNG");
    if (failed_ > 0)
      Warn(Counted(failed_, "input has", "inputs have") + " no score; the error column says why");
    if (scored_ > 1 && !findings_.empty()) NoteFindings();
  }

 private:
  // A proxy puts its limits on all that a stream carries, and does not say which was met. So once one has
  // ended the stream, each batch gets a call.
  void AskOverStream(v1::StreamScoreResponse& response) {
    daemon_.Check(daemon_.Persist(context_, [&](grpc::ClientContext& context) {
      if (!stream_) stream_ = v1::ScoringService::Stub(daemon_.channel()).StreamScore(&context);
      if (stream_->Write(request_) && stream_->Read(&response)) return grpc::Status::OK;
      grpc::Status status = std::exchange(stream_, nullptr)->Finish();
      if (status.ok()) throw Failure("the daemon ended the stream early");
      uses_stream_ = !IsProxysDoing(status);
      return uses_stream_ ? status : grpc::Status::OK;
    }));
    // A stream stays with one version, so an alias is followed with a new stream for each batch.
    if (IsAlias(request_.model())) EndStream();
  }

  void AskInACall(v1::StreamScoreResponse& response) const {
    v1::BatchScoreRequest request;
    request.set_model(request_.model());
    if (request_.has_threshold()) request.set_threshold(request_.threshold());
    request.set_with_heat_maps(request_.with_heat_maps());
    *request.mutable_inputs() = request_.inputs();
    v1::BatchScoreResponse answer = daemon_.Call(&v1::ScoringService::Stub::BatchScore, request);
    response.set_model(answer.model());
    response.mutable_images()->Swap(answer.mutable_images());
    response.mutable_heat_maps()->Swap(answer.mutable_heat_maps());
  }

  void EndStream() {
    if (!stream_) return;
    stream_->WritesDone();
    static_cast<void>(std::exchange(stream_, nullptr)->Finish());  // every answer has come
    context_ = daemon_.NewContext();
  }

  void NoteFindings() const {
    std::vector<std::string> counts;
    counts.reserve(findings_.size());
    for (const auto& [word, count] : findings_)
      counts.push_back(fmt::format("{} ({})", word, fmt::group_digits(count)));
    Note(fmt::format(
        "findings among {}: {}{}", Counted(scored_, "image", "images"), fmt::join(counts, ", "),
        names_originals_ ? "; duplicate_of names the training image that each copy repeats" : ""));
  }

  const Connection& daemon_;
  RowWriter& writer_;
  std::unique_ptr<grpc::ClientContext> context_ = daemon_.NewContext();
  std::unique_ptr<grpc::ClientReaderWriter<v1::StreamScoreRequest, v1::StreamScoreResponse>> stream_;
  v1::StreamScoreRequest request_;
  bool uses_stream_ = true;
  std::int64_t scored_ = 0;
  std::int64_t failed_ = 0;
  std::string first_error_;
  std::map<std::string, std::int64_t> findings_;
  bool names_originals_ = false;
};

}  // namespace

void Score(const Context& context, const ScoreFlags& flags) {
  const Connection& daemon = context.daemon;
  const std::string typed = daemon.NameIn(kModels, flags.model);
  const v1::Model model = GetModel(daemon, typed);
  ClassChooser chooser(daemon, model, flags);
  const Format format = FormatOf(context, flags.rows);
  if (flags.regions && !model.options().details())
    throw Failure(fmt::format("--regions needs a model that was trained with --details, and '{}' was not",
                              ShortName(model.name())));
  std::vector<std::string> columns = ScoreColumns(format);
  for (const Json cells = flags.regions ? RegionOf({}) : Json::object(); const auto& cell : cells.items())
    columns.push_back(cell.key());
  const auto writer = MakeImageWriter(format, std::move(columns));
  ScoreStream stream(daemon, IsAlias(typed) ? typed : model.name(), flags, *writer);
  const bool is_open_ended = std::ranges::count(flags.sources, "-") > 0;
  ProgressMeter meter;
  double fraction = 0;
  Batcher batcher(kInputsAtOnce, [&](Inputs inputs) {
    meter.Clear();
    daemon.SendInPieces(std::move(inputs), std::bind_front(&ScoreStream::Send, &stream));
    if (fraction < 1 && !is_open_ended) meter.Show("scoring", fraction);
  });

  SourceOptions options = flags.source_flags;
  options.known_classes = chooser.Keys();
  const NewImages images(daemon, options, is_open_ended || flags.sources.size() > 1);
  std::size_t index = 0;
  const auto add = [&](const std::filesystem::path& path) {
    images.Read(path, [&](v1::Input& input, const std::string& source_name, double read) {
      fraction = (static_cast<double>(index) + read) / static_cast<double>(flags.sources.size());
      if (!input.has_unreadable()) input.set_class_name(chooser.Choose(input.class_name(), source_name));
      for (v1::Box& box : *input.mutable_boxes())
        box.set_class_name(chooser.Choose(box.class_name(), source_name));
      batcher.Add(std::move(input));
    });
  };
  const auto catch_up = [&] {
    batcher.Flush();
    writer->Flush();
    if (!std::cout) throw Failure("cannot write to standard output");
  };
  for (const std::filesystem::path& path : flags.sources) {
    path == "-" ? ReadPaths(STDIN_FILENO, add, catch_up) : add(path);
    ++index;
  }
  batcher.Flush();
  meter.Finish();
  writer->Flush();
  stream.Close(is_open_ended);
}

}  // namespace hack
