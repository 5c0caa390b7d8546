#include <fmt/format.h>

#include "client/commands/steps.h"
#include "client/output/console.h"
#include "client/output/link_tree.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {

void Select(const Context& context, const SelectFlags& flags) {
  v1::SelectImagesRequest request;
  request.set_model(GetModel(context.daemon, context.daemon.NameIn(kModels, flags.model)).name());
  request.set_fraction(flags.fraction);
  request.set_strategy(flags.strategy);
  request.set_seed(flags.seed);
  request.set_class_name(ToWire(flags.rows.class_name));
  std::optional<LinkTree> links;
  if (!flags.link_into.empty()) links.emplace(flags.source, flags.link_into);
  const bool prints_rows = !links || !flags.rows.format.empty() || context.printer.json();

  const auto writer = MakeImageWriter(FormatOf(context, flags.rows), RankingColumns());
  std::int64_t count = 0;
  context.daemon.Stream(&v1::ModelService::Stub::SelectImages, request,
                        [&](const v1::SelectImagesResponse& part) {
                          for (const v1::ScoredImage& image : part.images()) {
                            if (links) links->Add(FromWire(image.id()), FromWire(image.class_name()));
                            if (prints_rows) writer->Write(ToJson(image));
                          }
                          count += part.images_size();
                        });
  writer->Flush();
  if (!links) return;
  links->Create();
  const std::string outcome =
      fmt::format("linked {} into {}", Counted(count, "image", "images"), ToWire(flags.link_into.string()));
  prints_rows ? Note(outcome) : context.printer.Outcome({}, outcome);
}

}  // namespace hack
