#include "server/worker/messages.h"

#include <algorithm>
#include <utility>

#include "server/results/json.h"

#include "server/hub/hub_encoder.h"

namespace hack {
namespace {

namespace api = worker::v1;

api::TrainingOptions OptionsMessage(const TrainingOptions& options) {
  api::TrainingOptions message;
  message.set_recipe(NameOf(options.encoder.recipe));
  message.set_architecture(NameOf(options.encoder.architecture));
  message.set_description(options.encoder.architecture.description());
  message.set_size(options.encoder.size);
  message.set_precision(NameOf(options.encoder.precision));
  message.set_unlabelled(options.encoder.unlabelled);
  message.set_epochs(options.schedule.epochs);
  message.set_least_steps(options.schedule.least_steps);
  message.set_batch_size(options.schedule.batch_size);
  message.set_learning_rate(options.schedule.learning_rate);
  message.set_seed(options.seed);
  message.set_edition(options.encoder.edition);
  if (options.false_alarm) message.set_false_alarm(*options.false_alarm);
  const Rendering& rendering = options.encoder.rendering;
  const auto put = [](const std::optional<ValueRange>& range,
                      google::protobuf::RepeatedField<double>& field) {
    if (!range) return;
    field.Add(range->low);
    field.Add(range->high);
  };
  put(rendering.words, *message.mutable_range_of_words());
  put(rendering.numbers, *message.mutable_range_of_numbers());
  message.set_decodes_small(rendering.decodes_small);
  message.set_range_is_given(rendering.is_given);
  message.mutable_bands()->Assign(rendering.bands.begin(), rendering.bands.end());
  if (const std::optional<DetailSpec>& details = options.encoder.details) {
    message.mutable_details()->set_shorter(details->shorter);
    message.mutable_details()->set_longer(details->longer);
    message.mutable_details()->set_most_tiles(details->most_tiles);
  }
  return message;
}

Rendering RenderingIn(const api::TrainingOptions& message) {
  const auto range = [](const google::protobuf::RepeatedField<double>& field) {
    return field.size() == 2 ? std::optional(ValueRange{field[0], field[1]}) : std::nullopt;
  };
  return {range(message.range_of_words()),
          range(message.range_of_numbers()),
          message.range_is_given(),
          {message.bands().begin(), message.bands().end()},
          message.decodes_small()};
}

TrainingOptions OptionsIn(const api::TrainingOptions& message) {
  const DetailSpec details{message.details().shorter(), message.details().longer(),
                           message.details().most_tiles()};
  return {
      .encoder = {ParseRecipe(message.recipe()),
                  RestoreArchitecture(message.architecture(), message.description()), message.size(),
                  ParsePrecision(message.precision()), message.unlabelled(), message.edition(),
                  RenderingIn(message), message.has_details() ? std::optional(details) : std::nullopt},
      .schedule = {message.epochs(), message.least_steps(), message.batch_size(), message.learning_rate()},
      .seed = message.seed(),
      .false_alarm = message.has_false_alarm() ? std::optional(message.false_alarm()) : std::nullopt};
}

api::FinishTaskRequest::File FileMessage(const FileFeatures& file) {
  api::FinishTaskRequest::File message;
  message.set_id(file.file_id);
  message.set_input_hash(file.input_hash);
  message.set_row(file.row);
  message.set_failure(file.failure);
  message.set_signature(file.signature);
  message.set_code(file.code);
  message.set_thumbnail(file.thumbnail);
  message.set_shot(file.shot);
  return message;
}

}  // namespace

InputHash InputHashIn(std::string_view bytes) {
  InputHash hash{};
  if (bytes.size() != hash.size()) throw Error(ErrorCode::kInvalid, "an input hash is not 32 bytes");
  std::ranges::copy(bytes, hash.begin());
  return hash;
}

api::CopyLink LinkMessage(const CopyLink& link) {
  api::CopyLink message;
  message.set_copy(link.copy.data(), link.copy.size());
  message.set_leader(link.leader.data(), link.leader.size());
  message.set_kind(NameOf(link.kind));
  return message;
}

CopyLink LinkIn(const api::CopyLink& message) {
  return {InputHashIn(message.copy()), InputHashIn(message.leader()), ParseCopyKind(message.kind())};
}

api::TakeTaskResponse TaskMessage(const Lease& lease) {
  const Workload& workload = *lease.workload;
  api::TakeTaskResponse message;
  message.set_version(HACK_VERSION);
  message.set_job_id(workload.job_id);
  message.set_stage(workload.stage);
  message.set_threads(workload.threads);
  message.set_runs_networks(workload.runs_networks);
  message.set_trains(workload.trains);
  message.set_most_decoding_bytes(workload.most_decoding_bytes);
  message.set_gpu_bytes(workload.gpu_bytes);
  message.set_checkpoint_seconds(workload.checkpoint_seconds);
  *message.mutable_training() =
      OptionsMessage(workload.draft ? workload.draft->settings.training
                                    : TrainingOptions{.encoder = {.rendering = {.bands = workload.bands}}});
  message.set_key(lease.task.key);
  message.set_file_count(lease.task.file_count);
  if (const std::optional<DraftClass>& own = lease.task.own_class) {
    api::DraftClass& sent = *message.mutable_own_class();
    sent.set_number(own->number);
    sent.set_name(own->name);
    sent.set_distinct_count(own->distinct_count);
    sent.mutable_rivals()->Assign(own->rivals.begin(), own->rivals.end());
  }
  return message;
}

TaskBrief BriefIn(const api::TakeTaskResponse& task) {
  const api::DraftClass& own = task.own_class();
  return {.training = OptionsIn(task.training()),
          .own_class = {own.number(),
                        own.name(),
                        own.distinct_count(),
                        {own.rivals().begin(), own.rivals().end()}},
          .file_count = task.file_count(),
          .checkpoint_seconds = task.checkpoint_seconds(),
          .threads = task.threads()};
}

// A task has few enough files for one message.
void SendOutcome(const TaskOutcome& outcome, const std::function<void(const api::FinishTaskRequest&)>& send) {
  constexpr int kInputsAtOnce = 8192;
  api::FinishTaskRequest part;
  part.set_weights(outcome.weights);
  part.mutable_numbers()->insert(outcome.numbers.begin(), outcome.numbers.end());
  for (const FileFeatures& file : outcome.files) *part.add_files() = FileMessage(file);
  for (const auto& [hash, results] : outcome.inputs) {
    api::FinishTaskRequest::Input& sent = *part.add_inputs();
    sent.set_hash(hash.data(), hash.size());
    sent.set_results(EncodeResults(results));
    if (part.inputs_size() == kInputsAtOnce) send(std::exchange(part, {}));
  }
  for (const CopyLink& link : outcome.copies) {
    *part.add_copies() = LinkMessage(link);
    if (part.copies_size() == kInputsAtOnce) send(std::exchange(part, {}));
  }
  part.set_is_last(true);
  send(part);
}

TaskOutcome ReceiveOutcome(const std::function<bool(api::FinishTaskRequest&)>& read) {
  TaskOutcome outcome;
  for (api::FinishTaskRequest part; !part.is_last();) {
    if (!read(part)) throw Error(ErrorCode::kInvalid, "the task's outcome is cut short");
    outcome.weights += part.weights();
    outcome.numbers.insert(part.numbers().begin(), part.numbers().end());
    for (const auto& file : part.files()) {
      outcome.files.push_back({file.id(), file.input_hash(), file.row(), file.failure(), file.signature(),
                               file.code(), file.thumbnail(), file.shot()});
    }
    for (const auto& input : part.inputs())
      outcome.inputs.push_back({InputHashIn(input.hash()), DecodeResults(input.results())});
    for (const auto& link : part.copies()) outcome.copies.push_back(LinkIn(link));
  }
  return outcome;
}

}  // namespace hack
