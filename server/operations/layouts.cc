#include "proto/layout/class_names.h"
#include "proto/layout/layout.h"
#include "proto/layout/words.h"
#include "proto/wire/text.h"
#include "server/operations/operations.h"

namespace hack::operations {
namespace {

// A census takes far more memory for a folder than the request does.
constexpr std::size_t kMostFolders = 1'000'000;

Census CensusOf(const v1::ClassifyPathsRequest& request, const Limits& limits) {
  Census census;
  std::size_t folders = 0;
  for (const std::string& path : request.paths()) {
    const std::string bytes = FromWire(path);
    if (std::ssize(bytes) > limits.path_bytes) continue;  // the upload refuses it
    for (std::string_view folder = FolderOf(bytes); census.Find(folder) == nullptr && !IsLitter(bytes);
         ++folders)
      folder = FolderOf(folder.substr(0, folder.size() - 1));
    if (folders > kMostFolders)
      throw Error(ErrorCode::kExhausted,
                  fmt::format("the paths lead through more than {} folders", kMostFolders));
    census.Add(bytes);
  }
  return census;
}

void Classify(const Layout& layout, const v1::ClassifyPathsRequest& request,
              v1::ClassifyPathsResponse& response) {
  for (const std::string& path : request.paths()) {
    const std::string bytes = FromWire(path);
    v1::ClassifiedPath& classified = *response.add_paths();
    classified.set_left_out(bytes.ends_with('/') || !layout.Holds(bytes));
    if (!classified.left_out()) classified.set_class_name(ToWire(layout.ClassOf(bytes)));
  }
  response.set_summary(
      ToWire(layout.SplitsInWords(FromWire(request.source())) + "; " + layout.ClassesInWords()));
  for (const std::string& warning : layout.Warnings()) response.add_warnings(ToWire(warning));
  if (const std::optional<SplitChoice>& split = layout.split()) {
    for (const std::string& name : split->other_splits) response.add_other_splits(ToWire(name));
  }
  for (const std::string& folder : layout.trail()) {
    const std::vector<std::string>& tables = layout.census().Find(folder)->tables;
    if (tables.empty() || layout.is_plain()) continue;
    return response.add_warnings(ToWire(fmt::format(
        "'{}{}' may hold labels, which are read only with hackctl on PATH; the folders give the classes",
        folder, tables.front())));
  }
}

}  // namespace

Reply ClassifyPaths(const Backend& backend, const Origin& origin, const v1::ClassifyPathsRequest& request,
                    v1::ClassifyPathsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kScore, [&](Call&) {
    if (!request.layout().empty() && request.layout() != "auto" && request.layout() != "plain")
      throw Error(ErrorCode::kInvalid,
                  fmt::format("a layout is 'auto' or 'plain', not '{}'", request.layout()));
    LayoutOptions options{.split = FromWire(request.split()), .is_plain = request.layout() == "plain"};
    for (const std::string& name : request.known_classes())
      options.known_classes.insert(ClassKey(FromWire(name)));
    const Census census = CensusOf(request, backend.limits);
    try {
      Classify(Layout(census, std::move(options)), request, response);
    } catch (const NoSuchSplit& error) {
      throw Error(ErrorCode::kInvalid, fmt::format("'{}' {}", request.source(), ToWire(error.what())));
    }
  });
}

}  // namespace hack::operations
