#include "server/operations/responses.h"

#include <absl/strings/ascii.h>

#include <stdexcept>

namespace hack {
namespace {

using Field = google::protobuf::FieldDescriptor;

const Field& FieldFor(const char* result) {
  const Field* const field = v1::ScoredImage::descriptor()->FindFieldByName(result);
  if (field == nullptr)
    throw std::logic_error(std::string("ScoredImage has no field for the result ") + result);
  return *field;
}

void SetField(v1::ScoredImage& message, const Field& field, double value) {
  v1::ScoredImage::GetReflection()->SetDouble(&message, &field, value);
}

void SetField(v1::ScoredImage& message, const Field& field, std::int64_t value) {
  const auto& reflection = *v1::ScoredImage::GetReflection();
  field.type() == Field::TYPE_INT32 ? reflection.SetInt32(&message, &field, static_cast<std::int32_t>(value))
                                    : reflection.SetInt64(&message, &field, value);
}

// For an enumeration, the word "near" stands for DUPLICATE_KIND_NEAR.
void SetField(v1::ScoredImage& message, const Field& field, const std::string& value) {
  const auto& reflection = *v1::ScoredImage::GetReflection();
  if (field.enum_type() == nullptr) return reflection.SetString(&message, &field, value);
  const std::string name = absl::AsciiStrToUpper(std::string(field.name()) + "_" + value);
  if (const auto* const constant = field.enum_type()->FindValueByName(name))
    reflection.SetEnum(&message, &field, constant);
}

}  // namespace

google::protobuf::Timestamp TimestampOf(Milliseconds time) {
  google::protobuf::Timestamp timestamp;
  timestamp.set_seconds(time / 1000);
  timestamp.set_nanos(static_cast<int>(time % 1000) * 1'000'000);
  return timestamp;
}

v1::TrainingOptions ToMessage(const JobOptions& options) {
  v1::TrainingOptions message;
  message.set_recipe(NameOf(options.recipe));
  message.set_encoder(options.encoder ? NameOf(*options.encoder) : "auto");
  message.set_epochs(options.schedule.epochs);
  message.set_batch_size(options.schedule.batch_size);
  message.set_learning_rate(options.schedule.learning_rate);
  message.set_seed(options.seed);
  message.set_size(options.size);
  if (options.precision) message.set_precision(NameOf(*options.precision));
  message.mutable_classes()->Assign(options.classes.begin(), options.classes.end());
  message.set_strict(options.strict);
  message.set_duplicates(options.merge_near_copies ? "near" : "exact");
  message.set_unlabelled(options.unlabelled);
  if (options.false_alarm) message.set_false_alarm(*options.false_alarm);
  if (options.range) {
    message.mutable_range()->set_low(options.range->low);
    message.mutable_range()->set_high(options.range->high);
  }
  message.mutable_bands()->Assign(options.bands.begin(), options.bands.end());
  message.set_use_decisions(options.use_decisions);
  message.set_details(options.details);
  message.set_tiles(options.tiles);
  return message;
}

v1::Dataset DatasetMessage(const DatasetRecord& dataset) {
  v1::Dataset message;
  message.set_name(dataset.name.In(kDatasets));
  message.set_version(dataset.name.version.value_or(0));
  *message.mutable_create_time() = TimestampOf(dataset.time);
  message.set_image_count(dataset.image_count);
  message.set_class_count(dataset.class_count);
  message.set_skipped_count(dataset.skipped_count);
  message.set_size_bytes(dataset.size);
  message.set_embedding_width(dataset.embedding_width);
  return message;
}

v1::SkippedFile SkipMessage(const SkipRecord& skip) {
  v1::SkippedFile message;
  message.set_id(skip.path);
  message.set_reason(skip.reason);
  return message;
}

v1::HeatMap ToMessage(const HeatMap& map) {
  v1::HeatMap message;
  message.set_columns(map.columns);
  message.set_rows(map.rows);
  message.mutable_values()->Assign(map.values.begin(), map.values.end());
  const PixelBox found = OddestBox(map);
  v1::Box& box = *message.mutable_oddest_region();
  box.set_left(static_cast<double>(found.left));
  box.set_top(static_cast<double>(found.top));
  box.set_width(static_cast<double>(found.width));
  box.set_height(static_cast<double>(found.height));
  box.set_frame_width(static_cast<std::int32_t>(map.picture.width));
  box.set_frame_height(static_cast<std::int32_t>(map.picture.height));
  return message;
}

v1::ScoredImage ToMessage(const ImageRecord& image, std::optional<double> threshold) {
  v1::ScoredImage message;
  message.set_id(image.path);
  message.set_class_name(image.class_name);
  ForEachValue(image.results,
               [&](const char* name, const auto& value) { SetField(message, FieldFor(name), value); });
  if (!threshold) threshold = image.threshold;
  if (threshold) message.set_outlier(image.results.norm > *threshold);
  return message;
}

}  // namespace hack
