#include "server/rpc/task_messages.h"

namespace hack {
namespace {

namespace api = worker::v1;

api::EncoderSpec SpecMessage(const EncoderSpec& encoder) {
  api::EncoderSpec message;
  message.set_recipe(NameOf(encoder.recipe));
  message.set_architecture(NameOf(encoder.architecture));
  message.set_size(encoder.size);
  message.set_precision(NameOf(encoder.precision));
  message.set_unlabelled(encoder.unlabelled);
  return message;
}

void Describe(const SurveyTask& /*task*/, api::TakeTaskResponse& response) { response.mutable_survey(); }

void Describe(const FeaturesTask& task, api::TakeTaskResponse& response) {
  *response.mutable_features()->mutable_encoder() = SpecMessage(task.draft->settings.training.encoder);
  response.mutable_features()->set_file_count(task.file_count);
  response.mutable_features()->set_spoiled(!task.to_spoil.empty());
}

void Describe(const FitTask& task, api::TakeTaskResponse& response) {
  const TrainingOptions& training = task.draft->settings.training;
  api::FitTask& fit = *response.mutable_fit();
  *fit.mutable_encoder() = SpecMessage(training.encoder);
  fit.set_epochs(training.schedule.epochs);
  fit.set_least_steps(training.schedule.least_steps);
  fit.set_batch_size(training.schedule.batch_size);
  fit.set_learning_rate(training.schedule.learning_rate);
  fit.set_seed(training.seed);
  fit.set_checkpoint_seconds(task.checkpoint_seconds);
  fit.set_class_name(task.trained.name);
  fit.set_class_number(static_cast<std::int64_t>(task.trained.number));
  fit.mutable_rivals()->Assign(task.trained.rivals.begin(), task.trained.rivals.end());
}

void Describe(const ReviewTask& task, api::TakeTaskResponse& response) {
  *response.mutable_review()->mutable_encoder() = SpecMessage(task.draft->settings.training.encoder);
  response.mutable_review()->set_class_number(static_cast<std::int64_t>(task.reviewed.number));
}

}  // namespace

api::TakeTaskResponse TaskMessage(const Task& task) {
  api::TakeTaskResponse message;
  std::visit([&](const auto& work) { Describe(work, message); }, task.work);
  return message;
}

api::ReadFeaturesResponse RowsMessage(const Features& rows) {
  api::ReadFeaturesResponse message;
  message.set_hashes(rows.hashes().data(), rows.hashes().size_bytes());
  message.set_rows(rows.bytes().data(), rows.bytes().size());
  return message;
}

api::ReadClassesResponse SavedClassMessage(const SavedClass& saved) {
  api::ReadClassesResponse message;
  message.set_weights(saved.weights);
  message.set_bank(saved.bank);
  message.mutable_mean()->Assign(saved.mean.begin(), saved.mean.end());
  message.mutable_rivals()->Assign(saved.rivals.begin(), saved.rivals.end());
  return message;
}

}  // namespace hack
