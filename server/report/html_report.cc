#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "server/report/evidence.h"
#include "server/report/page.h"
#include "server/report/report.h"
#include "server/report/sample.h"

// Writes the data that server/app/page/report_source.js reads.

namespace hack {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kMostSkips = 1000;
constexpr std::int64_t kUsualRowBytes = 120;
constexpr std::int64_t kClassBytes = 200;  // its name and counts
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
  const auto& [encoder, schedule, seed, false_alarm] = settings.training;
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
  if (settings.used_decisions) options.emplace_back("use decisions", "yes");
  if (encoder.details)
    options.emplace_back("details", fmt::format("yes, in at most {} tiles", encoder.details->most_tiles));
  if (false_alarm) options.emplace_back("false alarms", fmt::to_string(*false_alarm));
  if (const auto range = encoder.rendering.numbers ? encoder.rendering.numbers : encoder.rendering.words)
    options.emplace_back("black to white", fmt::format("{} to {}", range->low, range->high));
  if (!encoder.rendering.bands.empty())
    options.emplace_back("bands", fmt::to_string(fmt::join(encoder.rendering.bands, ", ")));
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

std::string Heading(ModelStore& models, const ModelRecord& model) {
  Json skipped = Json::array();
  for (const SkipRecord& skip : models.Skips(model.id, {.size = kMostSkips}))
    skipped.push_back(Json::array({skip.path, skip.reason}));
  const EncoderSpec& encoder = model.settings.training.encoder;
  return Opened({{"model", model.name.Short()},
                 {"dataset", model.dataset.Short()},
                 {"identity", fmt::format("{} {}", model.name.In(kModels), model.time)},
                 {"kindCount", model.kind_count},
                 {"options", OptionsOf(model)},
                 {"embeddings", encoder.InputShape().IsVector()},
                 {"namesFindings", encoder.edition > 1},
                 {"results", ResultNames()},
                 {"skipped", skipped},
                 {"skippedCount", model.skipped_count}},
                "classes");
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

// The rows of the worst images and of their evidence. Whatever their class's share, they have their pictures.
struct Exhibits {
  std::map<std::int64_t, std::string> rows;  // by id
  std::map<std::string, std::int64_t> class_bytes;
  Json neighbours =
      Json::array();  // [class, path, [[class, path, distance], ...]] for each image that has some
  std::int64_t bytes = 0;
};

// The first cases that fit in `room` bytes.
Exhibits ExhibitsWithin(ModelStore& models, std::span<const Case> cases, std::int64_t room) {
  Exhibits exhibits;
  for (const auto& [image, original, neighbours] : cases) {
    std::vector<ImageRecord> shown{image};
    if (original) shown.push_back(*original);
    const std::int64_t shown_last = shown.back().id;
    Json nearest = Json::array();
    for (const auto& [neighbour, distance] : neighbours) {
      if (neighbour.id != shown_last) shown.push_back(neighbour);
      nearest.push_back(Json::array({neighbour.class_name, neighbour.path, fmt::format("{:.3g}", distance)}));
    }
    const Json entry = Json::array({image.class_name, image.path, nearest});
    std::erase_if(shown, [&](const ImageRecord& other) { return exhibits.rows.contains(other.id); });
    std::vector<std::string> rows = models.Thumbnails(shown);
    std::int64_t bytes = neighbours.empty() ? 0 : std::ssize(Inert(entry)) + 1;
    for (std::size_t i = 0; i < shown.size(); ++i)
      bytes += std::ssize(rows[i] = RowOf(shown[i], rows[i])) + 1;
    if (exhibits.bytes + bytes > room) break;
    exhibits.bytes += bytes;
    if (!neighbours.empty()) exhibits.neighbours.push_back(entry);
    for (std::size_t i = 0; i < shown.size(); ++i) {
      exhibits.class_bytes[shown[i].class_name] += std::ssize(rows[i]) + 1;
      exhibits.rows[shown[i].id] = std::move(rows[i]);
    }
  }
  return exhibits;
}

// The exhibits, and the other rows that fit in `room` bytes, by rank. The extremes are there first, and get
// pictures first.
std::string RowsWithin(ModelStore& models, std::span<const ImageRecord> images, const Priorities& priorities,
                       const Exhibits& exhibits, std::int64_t room) {
  const std::int64_t for_pictures = room / 4;  // which even very many flagged rows leave
  std::map<std::size_t, std::string> rows;
  std::vector<std::size_t> order;
  for (std::size_t place = 0; place < images.size(); ++place) {
    const std::size_t index = priorities.order[place];
    if (const auto exhibit = exhibits.rows.find(images[index].id); exhibit != exhibits.rows.end()) {
      rows[index] = exhibit->second;
      continue;
    }
    order.push_back(index);
    if (place < priorities.ends ||
        (place < priorities.extremes && room > std::max(for_pictures, kUsualRowBytes)))
      room -= std::ssize(rows[index] = RowOf(images[index], "")) + 1;
  }
  for (std::size_t first = 0; first < order.size() && room > 0; first += kThumbnailsAtOnce) {
    const auto part = std::span(order).subspan(first, std::min(kThumbnailsAtOnce, order.size() - first));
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

// All of a class but its rows.
Json SummaryOf(const ModelClassRecord& listed, std::span<const ImageRecord> images) {
  const auto is_flagged = [](const ImageRecord& image) {
    const Results& results = image.results;
    return !results.findings.empty() || !results.suggested_class.empty() || !results.duplicate_of.empty();
  };
  return {{"name", listed.name},
          {"count", listed.image_count},
          {"outliers", listed.outlier_count},
          {"suggestions", listed.suggestion_count},
          {"duplicates", listed.duplicate_count},
          {"findings", listed.findings},
          {"flagged", std::ranges::count_if(images, is_flagged)},
          {"threshold", listed.threshold ? Json(*listed.threshold) : Json()}};
}

}  // namespace

void WriteHtmlReport(ModelStore& models, const ModelRecord& model, const HtmlOptions& options,
                     const std::function<void(std::string_view)>& sink) {
  const std::vector<ModelClassRecord> classes = models.ClassOrAll(model, options.class_name);
  const std::set<std::string> originals = models.Originals(model.id);
  const PageFrame frame = MakePageFrame();
  const std::string heading = frame.before + Heading(models, model);
  std::int64_t room =
      options.max_bytes - std::ssize(heading) - std::ssize(frame.after) - std::ssize(classes) * kClassBytes;
  Exhibits exhibits = ExhibitsWithin(models, GatherCases(models, model, classes, options), room / 2);
  room -= exhibits.bytes;
  std::vector<std::int64_t> needs(classes.size());
  std::ranges::transform(classes, needs.begin(), [&](const ModelClassRecord& listed) {
    const std::int64_t whole =
        listed.image_count * kUsualRowBytes + models.ThumbnailBytes(model.id, listed) * 4 / 3;
    return std::max<std::int64_t>(whole - exhibits.class_bytes[listed.name], 0);
  });
  const std::int64_t share = FairShare(needs, room);
  std::int64_t promised = 0;  // to the classes still to come
  for (const std::int64_t need : needs) promised += std::min(need, share);

  sink(heading);
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const ModelClassRecord& listed = classes[index];
    const std::vector<ImageRecord> images = models.WholeClass(model, listed.name);
    promised -= std::min(needs[index], share);
    const Json summary = SummaryOf(listed, images);
    room -= std::ssize(summary["findings"].dump());
    const std::string rows =
        RowsWithin(models, images, Prioritise(images, originals), exhibits, room - promised);
    room -= std::ssize(rows) - exhibits.class_bytes[listed.name];
    sink(fmt::format("{}{}{}]}}", index > 0 ? "," : "", Opened(summary, "images"), rows));
  }
  sink(fmt::format(R"(],"neighbours":{}}}{})", Inert(exhibits.neighbours), frame.after));
}

}  // namespace hack
