#include "client/commands/ranked_source.h"

#include <absl/strings/escaping.h>

#include <fstream>
#include <sstream>

#include "client/commands/steps.h"
#include "client/volumes/volume.h"
#include "proto/wire/digest.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

// A data set's name may be too long for a file's.
fs::path SourceNoteFor(const Connection& daemon, const std::string& dataset) {
  const Digest hash = Sha256(dataset);
  return daemon.PrivateFolder() / "sources" / absl::BytesToHexString(std::string(hash.begin(), hash.end()));
}

}  // namespace

// It only saves the user a flag, so a failure here is none of the upload's.
void RememberSource(const Connection& daemon, const std::string& dataset, const SubmitFlags& flags) {
  if (!daemon.IsPrivate()) return;
  const fs::path& source = flags.source_flags.images.empty() ? flags.source : flags.source_flags.images;
  const fs::path note = SourceNoteFor(daemon, dataset);
  std::error_code error;
  const fs::path whole = IsOnServer(source) || IsInBucket(source) ? source : fs::absolute(source, error);
  fs::create_directory(note.parent_path(), error);
  std::ofstream(note, std::ios::binary) << whole.string();
}

fs::path RememberedSource(const Connection& daemon, const v1::Model& model) {
  // An imported model's data set was another daemon's.
  if (!daemon.IsPrivate() || model.job().empty()) return {};
  const std::ifstream note(SourceNoteFor(daemon, model.dataset()), std::ios::binary);
  return note ? (std::ostringstream() << note.rdbuf()).str() : "";
}

fs::path FolderOfPaths(const fs::path& source) {
  if (IsOnServer(source)) return source.native().substr(source.native().find(':') + 1);
  std::error_code error;
  return fs::is_regular_file(source, error) ? fs::absolute(source).parent_path() : source;
}

std::optional<fs::path> FolderWithFiles(std::span<const fs::path> folders,
                                        std::span<const std::string> paths) {
  constexpr std::size_t kSampleSize = 64;
  const std::size_t step = 1 + paths.size() / kSampleSize;
  for (const fs::path& folder : folders) {
    int lead = 0;
    std::error_code error;
    for (std::size_t i = 0; i < paths.size(); i += step)
      lead += fs::is_regular_file(folder / paths[i], error) ? 1 : -1;
    if (lead > 0 && fs::is_directory(folder, error)) return fs::canonical(folder);
  }
  return std::nullopt;
}

}  // namespace hack
