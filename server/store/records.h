#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/heat_map.h"
#include "core/analysis/results.h"
#include "core/training/options.h"
#include "proto/wire/resource_name.h"

// What the store hands out. A record's `id` is also its place in a listing.

namespace hack {

using Milliseconds = std::int64_t;  // since 1970

inline Milliseconds Now() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

// Up to `size` records that follow the one with id `after`, or from the start for 0.
struct Page {
  std::int64_t after = 0;
  std::int64_t size = INT64_MAX;
};

struct DatasetRecord {
  std::int64_t id = 0;
  ResourceName name;  // with no version while it is an upload
  Milliseconds time = 0;
  std::int64_t image_count = 0;
  std::int64_t class_count = 0;
  std::int64_t skipped_count = 0;
  std::int64_t size = 0;
  std::int64_t embedding_width = 0;  // 0 for images
};

struct DatasetClassRecord {
  std::int64_t id = 0;
  std::string name;
  std::int64_t image_count = 0;
};

struct SkipRecord {
  std::int64_t id = 0;
  std::string path;
  std::string reason;
};

// As they were asked for: zero or nothing stands for a default.
struct JobOptions {
  Recipe recipe = Recipe::kAnchored;
  std::optional<Architecture> encoder;
  Schedule schedule;
  std::uint64_t seed = 0;
  int size = 0;
  std::optional<Precision> precision;  // none for the device's usual one
  std::vector<std::string> classes;
  bool strict = false;
  bool merge_near_copies = false;
  bool unlabelled = false;
  std::optional<double> false_alarm;
  std::optional<ValueRange> range;
  std::vector<int> bands;
  bool use_decisions = false;
  bool details = false;
  int tiles = 0;
};

enum class JobState : std::uint8_t { kQueued, kRunning, kSucceeded, kFailed, kCancelled };

struct JobRecord {
  std::int64_t id = 0;
  std::string project;
  JobState state = JobState::kQueued;
  std::int64_t dataset_id = 0;
  ResourceName dataset;
  ResourceName model;  // with a version once the job has succeeded
  JobOptions options;
  std::string error;
  Milliseconds create_time = 0;
  std::optional<Milliseconds> start_time;
  std::optional<Milliseconds> end_time;
  std::string stage;  // the furthest that it has come to
  int crashes = 0;    // of the daemon, since the job last got any further
  double run_seconds = 0;
  std::string damage;  // if this is set, the options are not the job's

  bool ended() const { return end_time.has_value(); }
};

// Stored by number.
enum class Severity : std::uint8_t { kDetail = 1, kNotice = 2, kWarning = 3, kError = 4 };

struct LogRecord {
  std::int64_t id = 0;
  Milliseconds time = 0;
  Severity severity = Severity::kDetail;
  std::string message;
};

// All that a model's result depends on, beside its data.
struct ModelSettings {
  TrainingOptions training;
  std::vector<std::string> classes;  // all if empty
  bool strict = false;
  bool merge_near_copies = false;
  std::string preprocessing;
  std::string device;
  int threads = 1;  // for each class
  bool used_decisions = false;
};

// For each word of Results::findings that occurs, the images that have it.
using FindingCounts = std::map<std::string, std::int64_t>;

struct ModelRecord {
  std::int64_t id = 0;
  ResourceName name;
  std::int64_t job_id = 0;  // 0 for an imported one
  ResourceName dataset;
  ModelSettings settings;
  Milliseconds time = 0;
  std::int64_t class_count = 0;
  std::int64_t image_count = 0;
  std::int64_t outlier_count = 0;
  std::int64_t duplicate_count = 0;
  std::int64_t suggestion_count = 0;
  std::int64_t skipped_count = 0;
  std::int64_t size = 0;
  std::int64_t kind_count = 0;
  std::int64_t features_size = 0;  // 0 if it was trained before models kept every image's features
  FindingCounts findings;
  std::vector<std::string> aliases;
  std::string damage;  // if this is set, the settings and findings are not the model's
};

struct ModelClassRecord {
  std::int64_t id = 0;
  std::string name;
  std::int64_t image_count = 0;
  std::int64_t outlier_count = 0;
  std::int64_t duplicate_count = 0;
  std::int64_t suggestion_count = 0;
  std::optional<double> threshold;
  FindingCounts findings;
};

// A row of a ranking, or a new image's score.
struct ImageRecord {
  std::int64_t id = 0;
  std::string path;
  std::string class_name;
  Results results;
  std::optional<double> threshold;  // its class's
  std::int64_t thumbnail_id = 0;    // 0 for none
  std::optional<HeatMap> heat;      // of a new image, with --details: 0 is usual, and 1 is at the threshold

  bool IsOutlier() const { return threshold && results.norm > *threshold; }
};

}  // namespace hack
