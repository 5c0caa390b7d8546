#include "server/stages/draft_reader.h"

#include "core/scoring/bank.h"

namespace hack {

DraftOutline::DraftOutline(DaemonLink& daemon, FeatureShape shape) : leaders(daemon.ReadLeaders()) {
  for (const ClassInPlay& listed : daemon.ListClasses()) names[listed.number] = listed.name;
  if (names.size() > 1) opinion = std::make_unique<Opinion>(daemon.ReadOpinion(), shape);
}

RivalSamples RivalSamplesOf(DaemonLink& daemon, const TaskBrief& task, const DraftOutline& outline,
                            std::size_t count) {
  return [&, count, samples = std::make_shared<std::vector<Features>>()]() -> const std::vector<Features>& {
    for (const std::size_t rival : std::span(task.own_class.rivals).subspan(samples->size()))
      samples->push_back(UnderLeaders(daemon.ReadFeatures(task.training.encoder.RowShape(), {rival, count}),
                                      outline.leaders));
    return *samples;
  };
}

Surroundings SurroundingsOf(DaemonLink& daemon, const TaskBrief& task, const DraftOutline& outline,
                            const Device& device) {
  const auto witness =
      [&, read = std::make_shared<std::map<std::size_t, Witness>>()](std::size_t number) -> const Witness& {
    if (!read->contains(number))
      (*read)[number] = {outline.names.at(number),
                         LoadBank(daemon.ReadBank(number), task.training.encoder.RowShape())};
    return read->at(number);
  };
  return {task.own_class.number, task.own_class.rivals, witness, outline.opinion.get(), device};
}

}  // namespace hack
