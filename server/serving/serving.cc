#include "server/serving/serving.h"

#include <spdlog/spdlog.h>

#include "core/imaging/decode.h"
#include "proto/wire/text.h"
#include "server/inputs/preprocessing.h"

namespace hack {

Serving::Serving(ModelStore& models, const Limits& limits, const Device& device, std::uint64_t memory)
    : models_(models), limits_(limits), device_(device), cache_(memory / 2), decoding_(memory / 2) {}

std::shared_ptr<const ServedModel> Serving::Open(const ResourceName& name) {
  const ModelRecord record = models_.Get(name);
  return cache_.Get(record.id, record.size, [&] {
    spdlog::info("loading {}", Printable(record.name.In(kModels)));
    return std::make_shared<const ServedModel>(models_, record, device_);
  });
}

std::vector<OrError<ImageRecord>> Serving::Score(const ServedModel& model,
                                                 std::span<const OrError<Query>> queries) {
  std::vector<OrError<ImageRecord>> answers(queries.size());
  Features images(model.record().settings.training.encoder.shape);
  std::vector<std::optional<std::size_t>> wanted;
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < queries.size(); ++position) {
    const auto* const query = std::get_if<Query>(&queries[position]);
    if (query == nullptr) {
      answers[position] = std::get<Error>(queries[position]);
      continue;
    }
    try {
      const std::optional<std::size_t> number = model.FindClass(query->class_name);
      const ImageHeader header = limits_.CheckFile(query->file);
      const MemoryBudget::Claim claim(decoding_, DecodingBytes(header));
      const PreparedImage image = PrepareImage(query->file, header, images.shape());
      images.Append(image.hash, image.row);
      wanted.push_back(number);
      positions.push_back(position);
    } catch (const Error& error) {
      answers[position] = error;
    }
  }
  std::vector<ImageRecord> judged = model.Judge(images, wanted);
  for (std::size_t i = 0; i < judged.size(); ++i) answers[positions[i]] = std::move(judged[i]);
  return answers;
}

}  // namespace hack
