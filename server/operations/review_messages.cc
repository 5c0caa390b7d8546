#include "server/operations/review_messages.h"

#include "server/operations/responses.h"

namespace hack {

v1::Decision DecisionMessage(const DecisionRecord& decision) {
  v1::Decision message;
  message.set_id(decision.path);
  message.set_verdict(static_cast<v1::Verdict>(decision.kind));
  message.set_new_class(decision.new_class);
  message.set_author(decision.author);
  *message.mutable_time() = TimestampOf(decision.time);
  message.set_revision(decision.revision);
  message.set_key(decision.image_id);
  message.set_class_name(decision.class_name);
  return message;
}

std::vector<v1::ReviewImage> ReviewMessages(Store& store, const ModelRecord& model,
                                            std::span<const ImageRecord> images) {
  const std::vector<DecisionRecord> decisions = store.decisions().On(model, images);
  std::vector<v1::ReviewImage> messages(images.size());
  for (std::size_t i = 0; i < images.size(); ++i) {
    messages[i].set_key(images[i].id);
    *messages[i].mutable_image() = ToMessage(images[i], std::nullopt);
    if (decisions[i].kind != DecisionKind::kNone)
      *messages[i].mutable_decision() = DecisionMessage(decisions[i]);
  }
  return messages;
}

}  // namespace hack
