// Hands a source's inputs to another program, such as the Python client.

#include <unistd.h>

#include <fstream>
#include <iostream>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "hack/v1/dataset_service.pb.h"
#include "proto/layout/class_names.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

void WritePart(const v1::SourcePart& part) {
  const std::string bytes = part.SerializeAsString();
  for (int shift = 0; shift < 32; shift += 8) std::cout.put(static_cast<char>(bytes.size() >> shift));
  if (!(std::cout << bytes)) throw Failure("cannot write to standard output");
}

std::set<std::string> KnownClassesIn(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw BrokenSource(path, "cannot be read");
  std::set<std::string> keys;
  for (std::string name; std::getline(file, name, '\0');) keys.insert(ClassKey(FromWire(name)));
  return keys;
}

}  // namespace

void ReadSource(const Context& context, const ReadFlags& flags) {
  if (isatty(STDOUT_FILENO) != 0)
    throw Failure("`hackctl read` writes messages for another program, and not for a terminal");
  RequireExists(flags.source);
  SourceOptions options = flags.source_flags;
  options.needs_labels = !flags.optional_labels;
  if (!flags.known_classes.empty()) options.known_classes = KnownClassesIn(flags.known_classes);
  const auto source = OpenFor(context.daemon, flags.source, options);
  v1::SourcePart part;
  v1::SourceDescription& description = *part.mutable_source();
  description.set_name(NameFor(flags.source));
  description.set_is_one_image(source->IsOneImage());
  description.set_summary(source->summary());
  for (const std::string& split : source->other_splits()) description.add_other_splits(ToWire(split));
  WritePart(part);
  std::cout.flush();
  source->Read([&](v1::Input& input, double fraction) {
    part.Clear();
    *part.mutable_input() = std::move(input);
    part.set_fraction(fraction);
    WritePart(part);
  });
}

}  // namespace hack
