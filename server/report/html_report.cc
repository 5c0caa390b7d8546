#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "server/report/page.h"
#include "server/report/report.h"
#include "server/report/sample.h"
#include "server/report/sectors.h"

// Writes the data that page/data.js reads.

namespace hack {
namespace {

using Json = nlohmann::json;

constexpr double kBinWidth = 0.1;
constexpr int kBinCount = 60;  // the last takes all beyond
constexpr std::int64_t kMostSkips = 1000;
constexpr std::int64_t kUsualRowBytes = 84;
constexpr std::int64_t kClassBytes = 600;  // its name, counts and histogram
constexpr std::size_t kThumbnailsAtOnce = 256;

// With no '<' in it, no text can end the script element that holds it.
std::string Inert(const Json& value) { return absl::StrReplaceAll(value.dump(), {{"<", "\\u003c"}}); }

// To six places, as in ranking.csv.
std::string Brief(double number) { return fmt::format("{:.6f}", number); }
std::string Brief(std::int64_t number) { return fmt::to_string(number); }
std::string Brief(const std::string& text) { return Inert(text); }

// An object that is left open for one more member, a list.
std::string Opened(const Json& object, std::string_view list) {
  std::string text = Inert(object);
  text.pop_back();
  return fmt::format(R"({},"{}":[)", text, list);
}

Json OptionsOf(const ModelRecord& model) {
  const ModelSettings& settings = model.settings;
  const auto& [encoder, schedule, seed] = settings.training;
  const std::chrono::sys_seconds time(std::chrono::seconds(model.time / 1000));
  const std::string size = encoder.InputShape().IsVector() ? fmt::format("{} values", encoder.size)
                                                           : fmt::format("{} pixels", encoder.size);
  std::vector<std::pair<std::string, std::string>> options{
      {"data set", model.dataset.Short()},
      {model.job_id != 0 ? "trained" : "imported", fmt::format("{:%F %R} UTC", time)},
      {"recipe", fmt::format("{}{}", NameOf(encoder.recipe), encoder.unlabelled ? ", unlabelled" : "")},
      {"encoder", fmt::format("{}, {}, {}", NameOf(encoder.architecture), size, NameOf(encoder.precision))},
      {"epochs",
       fmt::format("{}{}", schedule.epochs, schedule.least_steps > 0 ? ", and more for a small class" : "")},
      {"batch size", fmt::to_string(schedule.batch_size)},
      {"learning rate", fmt::to_string(schedule.learning_rate)},
      {"seed", fmt::to_string(seed)},
      {"copies that train as one", settings.merge_near_copies ? "exact and near" : "exact"},
      {"device", settings.device}};
  if (!settings.classes.empty())
    options.emplace_back("classes", fmt::to_string(fmt::join(settings.classes, ", ")));
  Json pairs = Json::array();
  for (const auto& [name, value] : options) pairs.push_back(Json::array({name, value}));
  return pairs;
}

Json ResultNames() {
  Json names = Json::array();
  const Results none;
  ForEachResult(none, [&](const char* name, const auto& /*result*/) { names.push_back(name); });
  return names;
}

std::string Heading(ModelStore& models, const ModelRecord& model, const std::string& class_name) {
  Json skipped = Json::array();
  for (const SkipRecord& skip : models.Skips(model.id, {.size = kMostSkips}))
    skipped.push_back(Json::array({skip.path, skip.reason}));
  const EncoderSpec& encoder = model.settings.training.encoder;
  return Opened({{"model", model.name.Short() + (class_name.empty() ? "" : ", class " + class_name)},
                 {"options", OptionsOf(model)},
                 {"embeddings", encoder.InputShape().IsVector()},
                 {"flagsOutliers", encoder.recipe == Recipe::kAnchored},
                 {"results", ResultNames()},
                 {"binWidth", kBinWidth},
                 {"binCount", kBinCount},
                 {"skipped", skipped},
                 {"skippedCount", model.skipped_count}},
                "classes");
}

std::vector<int> Histogram(std::span<const ImageRecord> images) {
  std::vector<int> counts;
  for (const ImageRecord& image : images) {
    const auto bin = static_cast<std::size_t>(std::min(image.results.norm / kBinWidth, kBinCount - 1.0));
    counts.resize(std::max(counts.size(), bin + 1));
    ++counts[bin];
  }
  return counts;
}

Json SectorsIn(std::span<const ImageRecord> images) {
  Json sectors = Json::array();
  for (const auto& [kind, begin, end, count, outliers] : SectorsOf(images))
    sectors.push_back(
        {{"kind", kind}, {"begin", begin}, {"end", end}, {"count", count}, {"outliers", outliers}});
  return sectors;
}

// The path, the picture, whether it is an outlier, and the results up to the last that has a value.
std::string RowOf(const ImageRecord& image, std::string_view thumbnail) {
  std::string row =
      fmt::format(R"([{},"{}",{:d})", Inert(image.path), absl::Base64Escape(thumbnail), image.IsOutlier());
  std::size_t end = row.size();
  ForEachResult(image.results, [&](const char* /*name*/, const auto& result) {
    const auto* const value = ValueOf(result);
    row += "," + (value != nullptr ? Brief(*value) : "null");
    if (value != nullptr) end = row.size();
  });
  return row.erase(end) + "]";
}

// The rows that fit in `room` bytes, by rank. The extremes are there first, and get pictures first.
std::string RowsWithin(ModelStore& models, std::span<const ImageRecord> images, const Priorities& priorities,
                       std::int64_t room) {
  std::map<std::size_t, std::string> rows;
  for (const std::size_t index : std::span(priorities.order).first(priorities.extremes))
    room -= std::ssize(rows[index] = RowOf(images[index], "")) + 1;
  for (std::size_t first = 0; first < images.size() && room > 0; first += kThumbnailsAtOnce) {
    const auto part =
        std::span(priorities.order).subspan(first, std::min(kThumbnailsAtOnce, images.size() - first));
    std::vector<ImageRecord> wanted(part.size());
    std::ranges::transform(part, wanted.begin(), [&](std::size_t index) { return images[index]; });
    const std::vector<std::string> thumbnails = models.Thumbnails(wanted);
    for (std::size_t i = 0; i < part.size() && room > 0; ++i) {
      std::string row = RowOf(wanted[i], thumbnails[i]);
      room -= std::ssize(row) - (rows.contains(part[i]) ? std::ssize(rows[part[i]]) : -1);
      if (room >= 0) rows[part[i]] = std::move(row);
    }
  }
  return fmt::to_string(fmt::join(std::views::values(rows), ","));
}

}  // namespace

void WriteHtmlReport(ModelStore& models, const ModelRecord& model, const HtmlOptions& options,
                     const std::function<void(std::string_view)>& sink) {
  const std::vector<ModelClassRecord> classes = models.ClassOrAll(model, options.class_name);
  const std::set<std::string> originals = models.Originals(model.id);
  const PageFrame frame = MakePageFrame();
  const std::string heading = frame.before + Heading(models, model, options.class_name);
  std::vector<std::int64_t> needs(classes.size());
  std::ranges::transform(classes, needs.begin(), [&](const ModelClassRecord& listed) {
    return listed.image_count * kUsualRowBytes + models.ThumbnailBytes(model.id, listed) * 4 / 3;
  });
  std::int64_t room =
      options.max_bytes - std::ssize(heading) - std::ssize(frame.after) - std::ssize(classes) * kClassBytes;
  const std::int64_t share = FairShare(needs, room);
  std::int64_t promised = 0;  // to the classes still to come
  for (const std::int64_t need : needs) promised += std::min(need, share);

  sink(heading);
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const ModelClassRecord& listed = classes[index];
    const std::vector<ImageRecord> images = models.WholeClass(model, listed.name);
    promised -= std::min(needs[index], share);
    const Json sectors = SectorsIn(images);
    room -= std::ssize(sectors.dump());
    const std::string rows = RowsWithin(models, images, Prioritise(images, originals), room - promised);
    room -= std::ssize(rows);
    const Json summary{{"name", listed.name},
                       {"count", listed.image_count},
                       {"outliers", listed.outlier_count},
                       {"suggestions", listed.suggestion_count},
                       {"duplicates", listed.duplicate_count},
                       {"threshold", listed.threshold ? Json(*listed.threshold) : Json()},
                       {"sectors", sectors},
                       {"histogram", Histogram(images)}};
    sink(fmt::format("{}{}{}]}}", index > 0 ? "," : "", Opened(summary, "images"), rows));
  }
  sink("]}" + frame.after);
}

}  // namespace hack
