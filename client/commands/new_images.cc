#include "client/commands/new_images.h"

#include "client/commands/steps.h"
#include "client/output/console.h"
#include "proto/wire/text.h"

namespace hack {

NewImages::NewImages(const Connection& daemon, SourceOptions options, bool has_several_sources)
    : daemon_(daemon), options_(std::move(options)), has_several_sources_(has_several_sources) {
  options_.needs_labels = false;
}

void NewImages::Read(const std::filesystem::path& path, const Visit& visit) const {
  try {
    const auto source = OpenFor(daemon_, path, options_);
    const std::string prefix =
        has_several_sources_ && !source->IsOneImage() ? ToWire((path / "").string()) : "";
    const std::string name = source->IsOneImage() ? "" : NameFor(path);
    if (!source->summary().empty()) Note(source->summary());
    source->Read([&](v1::Input& input, double fraction) {
      input.set_id(prefix + input.id());
      for (v1::Box& box : *input.mutable_boxes()) box.set_id(prefix + box.id());
      visit(input, name, fraction);
    });
  } catch (const BrokenSource& broken) {
    v1::Input input;
    input.set_id(ToWire(path.string()));
    input.set_unreadable(broken.what());
    visit(input, "", 1);
  }
}

}  // namespace hack
