#include "server/jobs/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "core/integer/transformer.h"
#include "server/inputs/preprocessing.h"

namespace hack {
namespace {

// LeNet suits a data set in which nearly all images are small and grey.
constexpr double kNearlyAll = 0.9;
constexpr int kSurveySize = 256;

constexpr std::string_view kUsualBackbone = "dinov2-small";

struct Surveyed {
  double small_and_grey = 0;  // as a share of the images; 0 if that cannot matter
  std::vector<Glimpse> with_choices;
  std::vector<PictureSize> sizes;  // only for --details
};

Surveyed SurveyOf(FeatureStore& files, const JobRecord& job, const Survey& survey) {
  if (files.EmbeddingWidth(job.dataset_id) > 0) return {};
  const double small_share =
      job.options.encoder || job.options.details ? 0 : files.ShareNoLargerThan(job.dataset_id, kSmallSide);
  // Headers cannot tell the rest: grey pictures are often saved as colour.
  std::set<std::int64_t> small;
  std::set<std::int64_t> with_choices;
  std::vector<StoredFile> sample = files.SampleWithChoices(job.dataset_id, kSurveySize);
  for (const StoredFile& file : sample) with_choices.insert(file.id);
  if (small_share >= kNearlyAll || job.options.details) {
    const int side = job.options.details ? INT_MAX : kSmallSide;
    for (const StoredFile& file : files.SampleNoLargerThan(job.dataset_id, side, kSurveySize)) {
      small.insert(file.id);
      if (!with_choices.contains(file.id)) sample.push_back(file);
    }
  }
  if (sample.empty()) return {};
  Surveyed surveyed;
  double decoded = 0;
  double grey = 0;
  for (const Glimpse& glimpse : survey(sample)) {
    if (with_choices.contains(glimpse.file_id)) surveyed.with_choices.push_back(glimpse);
    if (job.options.details && small.contains(glimpse.file_id)) surveyed.sizes.push_back(glimpse.size);
    decoded += small.contains(glimpse.file_id) ? 1 : 0;
    grey += small.contains(glimpse.file_id) && glimpse.is_grey ? 1 : 0;
  }
  surveyed.small_and_grey = small_share * (decoded > 0 ? grey / decoded : 1);
  return surveyed;
}

Architecture ChooseEncoder(Store& store, const JobRecord& job, const JobLog& log, double small_and_grey) {
  if (job.options.encoder) return *job.options.encoder;
  const auto chosen = [&](const Architecture& encoder, std::string_view reason) {
    log.Write(Severity::kNotice, fmt::format("using encoder {}, since {}", NameOf(encoder), reason));
    return encoder;
  };
  if (store.features().EmbeddingWidth(job.dataset_id) > 0)
    return chosen(Architecture::kMlp, "the inputs are embeddings");
  if (job.options.details) return chosen(ParseArchitecture(kUsualBackbone), "--details needs its patches");
  if (small_and_grey >= kNearlyAll) return chosen(Architecture::kLeNet, "the images are small and grey");
  return chosen(
      job.options.recipe == Recipe::kPaper ? Architecture::kResNet20 : ParseArchitecture(kUsualBackbone),
      "the images are large or in colour");
}

std::optional<DetailSpec> DetailsOf(const JobOptions& options, std::span<const PictureSize> sizes = {}) {
  if (!options.details) return std::nullopt;
  DetailSpec details{.most_tiles = options.tiles != 0 ? options.tiles : kUsualMostTiles};
  if (sizes.empty()) return details;
  std::vector<std::int64_t> shorter;
  std::vector<std::int64_t> longer;
  for (const auto [width, height] : sizes) {
    shorter.push_back(std::min(width, height));
    longer.push_back(std::max(width, height));
  }
  std::ranges::sort(shorter);
  std::ranges::sort(longer);
  details.shorter = shorter[shorter.size() / 2];
  details.longer = longer[longer.size() / 2];
  return details;
}

void CheckDetailOptions(const JobOptions& options, bool embeddings) {
  const auto refuse = [](const std::string& reason) { return Error(ErrorCode::kInvalid, reason); };
  if (!options.details && options.tiles != 0)
    throw refuse("--tiles is for --details; add that, or leave it out");
  if (!options.details) return;
  if (embeddings) throw refuse("--details needs the patches of images, and this data set holds embeddings");
  if (options.merge_near_copies)
    throw refuse(
        "--duplicates near would give a flawed part the results of a good one, so it cannot go with "
        "--details");
  Completed({.recipe = options.recipe,
             .architecture = options.encoder.value_or(ParseArchitecture(kUsualBackbone)),
             .size = options.size,
             .details = DetailsOf(options)});
}

void TellOfTiles(const EncoderSpec& encoder, const JobLog& log) {
  if (!encoder.details) return;
  const auto [shorter, longer, most_tiles] = *encoder.details;
  const TileCounts counts = TilesFor({shorter, longer}, *encoder.details, encoder.size);
  const TileCounts due = TilesFor({shorter, longer}, {shorter, longer, kMostTiles}, encoder.size);
  if (due.total() == 1) return;
  log.Write(Severity::kNotice,
            fmt::format("a picture of {} x {} pixels is looked at in {} x {} tiles{}", longer, shorter,
                        counts.along, counts.across,
                        due == counts ? "; fewer, with --tiles, are faster and see less"
                                      : fmt::format("; --tiles {} would see smaller flaws, and take longer",
                                                    due.total())));
}

}  // namespace

void CheckOptions(Store& store, const DatasetRecord& dataset, const JobOptions& options,
                  const Device& device) {
  const auto refuse = [](const std::string& reason) { return Error(ErrorCode::kInvalid, reason); };
  ScheduleFor(options.recipe, options.schedule);
  const bool embeddings = store.features().EmbeddingWidth(dataset.id) > 0;
  CheckDetailOptions(options, embeddings);
  if (options.encoder && embeddings != (options.encoder == Architecture::kMlp)) {
    throw refuse(fmt::format("encoder {} cannot take data set '{}', which holds {}; leave --encoder out",
                             NameOf(*options.encoder), dataset.name.Short(),
                             embeddings ? "embeddings" : "images"));
  }
  if (embeddings && options.size != 0)
    throw refuse("--size is for images, and this data set holds embeddings");
  if (embeddings && (options.range || !options.bands.empty()))
    throw refuse("--range and --bands are for images, and this data set holds embeddings");
  if (embeddings && options.merge_near_copies)
    throw refuse("--duplicates near is for images, and this data set holds embeddings");
  if (options.unlabelled && !options.classes.empty())
    throw refuse("--unlabelled ignores the classes, so it cannot go with --class");
  const auto is_rate = [](double rate) { return rate > 0 && rate <= 0.5; };
  if (options.false_alarm && !is_rate(*options.false_alarm))
    throw refuse("--false-alarm is a share above 0 and at most 0.5, such as 0.02");
  if (options.false_alarm && options.recipe == Recipe::kPaper)
    throw refuse("--false-alarm needs the anchored recipe; leave --recipe out");
  Completed({.recipe = options.recipe,
             .unlabelled = options.unlabelled,
             .rendering = {.words = options.range, .bands = options.bands}});
  if (options.encoder)
    Completed(
        {options.recipe, *options.encoder, options.size, options.precision.value_or(Precision::kFloat32)});
  if (options.precision == Precision::kFloat16 && !device.cuda)
    throw refuse("float16 is for GPUs, and the daemon's jobs run on a CPU; leave --precision out");
  if (options.precision == Precision::kBfloat16 && !device.cuda && !CpuHasBfloat16()) {
    throw refuse(
        "the daemon's CPU has no bfloat16 instructions, so float32 is faster there; leave --precision out");
  }
  if (options.precision == Precision::kInt8 && (device.cuda || !CpuSuitsIntegers()))
    throw refuse(
        "int8 is for jobs that run on an x86 CPU with AVX2, and the daemon's do not; leave --precision out");
  if (options.use_decisions) return;  // they change the classes, which are checked once they are carried out
  for (const std::string& name : options.classes) {
    if (store.datasets().HasClass(dataset.id, name)) continue;
    throw Error(ErrorCode::kNotFound,
                fmt::format("data set '{0}' has no class '{1}'; `hackctl dataset show {0}` lists its classes",
                            dataset.name.Short(), name));
  }
}

std::vector<DatasetClassRecord> ClassesToPlan(Store& store, std::int64_t dataset_id,
                                              const EncoderSpec& encoder) {
  std::vector<DatasetClassRecord> classes = store.datasets().Classes(dataset_id, {});
  if (!encoder.unlabelled) return classes;
  DatasetClassRecord all{.name = "all"};
  for (const DatasetClassRecord& listed : classes) all.image_count += listed.image_count;
  return {all};
}

ModelSettings ChooseSettings(Store& store, const JobRecord& job, const Capacity& capacity, const JobLog& log,
                             const Survey& survey) {
  const JobOptions& options = job.options;
  const Surveyed surveyed = SurveyOf(store.features(), job, survey);
  const Architecture architecture = ChooseEncoder(store, job, log, surveyed.small_and_grey);
  const int size =
      architecture == Architecture::kMlp ? store.features().EmbeddingWidth(job.dataset_id) : options.size;
  const Precision precision = options.precision.value_or(UsualPrecision(architecture, capacity.device()));
  Rendering rendering =
      ChooseRendering(options, surveyed.with_choices, store.features().ImageCount(job.dataset_id), log);
  rendering.decodes_small = precision != Precision::kFloat32;
  const TrainingOptions training{
      .encoder = Completed({options.recipe, architecture, size, precision, options.unlabelled, kEdition,
                            rendering, DetailsOf(options, surveyed.sizes)}),
      .schedule = ScheduleFor(options.recipe, options.schedule),
      .seed = options.seed,
      .false_alarm = options.false_alarm};
  TellOfTiles(training.encoder, log);
  const std::set<std::string> chosen(options.classes.begin(), options.classes.end());
  std::size_t classes = 0;
  std::int64_t largest = 0;
  for (const DatasetClassRecord& listed : ClassesToPlan(store, job.dataset_id, training.encoder)) {
    if (!chosen.empty() && !chosen.contains(listed.name)) continue;
    ++classes;
    largest = std::max(largest, listed.image_count);
  }
  return {.training = training,
          .classes = options.classes,
          .strict = options.strict,
          .merge_near_copies = options.merge_near_copies,
          .preprocessing = PreprocessingName(training.encoder),
          .device = capacity.device().Name(),
          .threads = capacity.ThreadsPerClass(classes, TrainingBytes(training, largest)),
          .used_decisions = options.use_decisions};
}

}  // namespace hack
