#include "server/viewing/new_images.h"

#include <algorithm>
#include <future>

#include "core/imaging/decode.h"
#include "server/inputs/preprocessing.h"
#include "server/serving/busy.h"

namespace hack {
namespace {

// What is known of one query before it is judged.
struct Intake {
  std::size_t position = 0;
  Arrival arrival;
  std::string thumbnail;
  Features row;  // empty until its input has been embedded
  std::int64_t longest_side = 0;
};

// Gives the intake its row if that is cached, and otherwise appends the decoded input to `inputs`.
Intake TakeIn(const NewImageJudge& judge, const ServedModel& model, const Query& query, Features& inputs) {
  const ModelRecord& record = model.record();
  const EncoderSpec& encoder = record.settings.training.encoder;
  Intake intake{.arrival = {.wanted = model.FindClass(query.class_name)},
                .row = Features(encoder.RowShape())};
  const ImageHeader header = judge.limits.CheckFile(query.file).image;
  intake.longest_side = static_cast<std::int64_t>(std::max(header.width, header.height));
  intake.arrival.tiles = judge.serving.TilesLater(query.file, header, encoder);
  // Edition 1 has no use for a shot, and scales 16 bits in another way than the cache may have.
  Shot* const shot = encoder.edition >= 2 ? &intake.arrival.shot : nullptr;
  if (IsBackbone(encoder.architecture) && (encoder.edition >= 2 || header.sample_bytes == 1) &&
      judge.cache.AppendCached(record.name.project, Sha256(query.file), record.settings.preprocessing,
                               intake.row, &intake.thumbnail, shot))
    return intake;
  const DecodingRoom::Claim claim(judge.serving.decoding(), header);
  const PreparedInput input = Prepare(query.file, encoder, &intake.thumbnail, shot);
  inputs.Append(input.hash, input.row);
  return intake;
}

void JudgeShare(const NewImageJudge& judge, const ServedModel& model, std::span<const OrError<Query>> queries,
                std::span<OrError<NewImage>> answers) {
  const EncoderSpec& encoder = model.record().settings.training.encoder;
  Features inputs(encoder.InputShape());
  std::vector<Intake> intakes;
  for (std::size_t position = 0; position < queries.size(); ++position) {
    if (!judge.is_wanted()) throw Error(ErrorCode::kStopping, "the call was cancelled");
    try {
      if (const auto* const error = std::get_if<Error>(&queries[position])) throw Error(*error);
      intakes.push_back(TakeIn(judge, model, std::get<Query>(queries[position]), inputs));
      intakes.back().position = position;
    } catch (const Busy&) {
      throw;
    } catch (const Error& error) {
      answers[position] = error;
    }
  }
  if (intakes.empty()) return;

  const Features embedded = inputs.empty() ? Features() : judge.serving.Embed(model, inputs);
  Features rows(encoder.RowShape());
  std::vector<Arrival> arrivals;
  std::size_t next = 0;
  for (Intake& intake : intakes) {
    if (intake.row.empty()) intake.row.Append(embedded, next++);
    rows.Append(intake.row, 0);
    intake.arrival.thumbnail = [&intake] { return intake.thumbnail; };
    arrivals.push_back(intake.arrival);
  }
  std::vector<ImageRecord> records = model.Judge(std::move(rows), arrivals);
  for (std::size_t i = 0; i < intakes.size(); ++i) {
    answers[intakes[i].position] = NewImage{std::move(records[i]), std::move(intakes[i].row),
                                            std::move(intakes[i].thumbnail), intakes[i].longest_side};
  }
}

}  // namespace

std::vector<OrError<NewImage>> NewImageJudge::Judge(const ServedModel& model,
                                                    std::span<const OrError<Query>> queries) const {
  std::vector<OrError<NewImage>> answers(queries.size());
  const std::size_t each = std::max<std::size_t>(4, (queries.size() + threads - 1) / threads);
  std::vector<std::future<void>> running;
  for (std::size_t first = 0; first < queries.size(); first += each) {
    const std::size_t size = std::min(each, queries.size() - first);
    running.push_back(std::async(first == 0 ? std::launch::deferred : std::launch::async, [&, first, size] {
      JudgeShare(*this, model, queries.subspan(first, size), std::span(answers).subspan(first, size));
    }));
  }
  for (std::future<void>& share : running) share.get();
  return answers;
}

}  // namespace hack
