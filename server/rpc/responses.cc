#include "server/rpc/responses.h"

namespace hack {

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
  message.set_precision(NameOf(options.precision));
  message.mutable_classes()->Assign(options.classes.begin(), options.classes.end());
  message.set_strict(options.strict);
  message.set_duplicates(options.merge_near_copies ? "near" : "exact");
  message.set_unlabelled(options.unlabelled);
  return message;
}

v1::SkippedFile SkipMessage(const SkipRecord& skip) {
  v1::SkippedFile message;
  message.set_id(skip.path);
  message.set_reason(skip.reason);
  return message;
}

v1::ScoredImage ToMessage(const ImageRecord& image, std::optional<double> threshold) {
  v1::ScoredImage message;
  message.set_id(image.path);
  message.set_class_name(image.class_name);
  if (image.rank) message.set_rank(*image.rank);
  message.set_typicality(image.typicality);
  message.set_norm(image.placement.norm);
  message.set_x(image.placement.point.x);
  message.set_y(image.placement.point.y);
  if (image.placement.kind != 0) message.set_kind(image.placement.kind);
  if (!threshold) threshold = image.threshold;
  if (threshold) message.set_outlier(image.placement.norm > *threshold);
  message.set_duplicate_of(image.duplicate_of);
  if (!image.duplicate_of.empty()) {
    message.set_duplicate_kind(image.duplicate_is_near ? v1::DUPLICATE_KIND_NEAR : v1::DUPLICATE_KIND_EXACT);
  }
  message.set_suggested_class(image.suggested_class);
  if (!image.suggested_class.empty()) message.set_suggestion_margin(image.suggestion_margin);
  return message;
}

}  // namespace hack
