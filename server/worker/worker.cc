#include "server/worker/worker.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/prctl.h>

#include <csignal>

#include "core/errors/error.h"
#include "core/imaging/decode.h"
#include "server/inputs/preprocessing.h"
#include "server/worker/daemon_link.h"

namespace hack {
namespace {

namespace api = worker::v1;

// The daemon checked each file against its limits when it was uploaded.
ImageHeader HeaderOf(const std::string& file) { return ReadImageHeader(file, UINT64_MAX); }

EncoderSpec SpecOf(const api::EncoderSpec& message) {
  const Architecture architecture = ParseArchitecture(message.architecture());
  return {ParseRecipe(message.recipe()), architecture, InputShape(architecture, message.size())};
}

void Survey(DaemonLink& daemon) {
  api::FinishSurveyRequest survey;
  daemon.ForEachFile([&](std::int64_t /*id*/, const std::string& file) {
    try {
      const bool grey = LooksGrey(DecodeImage(file, HeaderOf(file), {.channels = 3, .side = 32}));
      survey.set_decoded(survey.decoded() + 1);
      survey.set_grey(survey.grey() + (grey ? 1 : 0));
    } catch (const Error&) {
      return;  // the features stage lists it
    }
  });
  daemon.Finish(survey);
}

void MakeFeatures(DaemonLink& daemon, const api::FeaturesTask& task) {
  const EncoderSpec encoder = SpecOf(task.encoder());
  api::FinishFeaturesRequest features;
  daemon.ForEachFile([&](std::int64_t id, const std::string& file) {
    api::FinishFeaturesRequest::Result& result = *features.add_results();
    result.set_file_id(id);
    try {
      const PreparedImage image = PrepareImage(file, HeaderOf(file), encoder.shape);
      result.set_input_hash(image.hash.data(), image.hash.size());
      result.set_row(image.row.data(), image.row.size());
    } catch (const Error& error) {
      result.set_failure(error.what());
    }
    daemon.Report(features.results_size() / static_cast<double>(task.file_count()));
  });
  daemon.Finish(features);
}

void Fit(DaemonLink& daemon, const api::FitTask& task, const Device& device) {
  const EncoderSpec encoder = SpecOf(task.encoder());
  FitProblem problem{
      .options = {.encoder = encoder,
                  .schedule = {task.epochs(), task.least_steps(), task.batch_size(), task.learning_rate()},
                  .seed = task.seed()},
      .class_name = task.class_name(),
      .members = daemon.ReadFeatures(encoder.shape, task.class_number(), 0),
      .particles = daemon.ReadParticles()};
  for (const std::int64_t rival : task.rivals()) {
    problem.rivals.push_back(daemon.ReadFeatures(encoder.shape, rival, RivalSampleSize(task.rivals_size())));
  }
  daemon.Finish(FitClass(problem, device, [&](double fraction) { daemon.Report(fraction); }));
}

void Do(DaemonLink& daemon, const api::TakeTaskResponse& task) {
  ConfigureCompute(task.threads());
  if (task.has_survey()) Survey(daemon);
  if (task.has_features()) MakeFeatures(daemon, task.features());
  if (task.has_fit()) Fit(daemon, task.fit(), ChooseDevice(task.device()));
}

}  // namespace

void RunWorker(const std::string& daemon_address, const std::string& token) {
  prctl(PR_SET_NAME, "hackd");  // it was started as /proc/self/exe
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Each training step frees the buffers that the next one needs. Keeping them saves their page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  ConfigureImaging();

  DaemonLink daemon(daemon_address, token);
  while (true) {
    const api::TakeTaskResponse task = daemon.TakeTask();
    if (task.task_case() == api::TakeTaskResponse::TASK_NOT_SET) return;
    try {
      Do(daemon, task);
    } catch (const std::exception& error) {
      const std::string_view cause = error.what();  // LibTorch follows its first line with a stack trace
      const std::string place = task.has_fit() ? fmt::format("class '{}': ", task.fit().class_name()) : "";
      daemon.Fail(place + std::string(cause.substr(0, cause.find('\n'))));
      return;
    }
  }
}

}  // namespace hack
