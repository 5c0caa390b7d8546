#include "client/commands/steps.h"
#include "client/sources/formats.h"
#include "client/volumes/folder.h"
#include "hack/v1/dataset_service.grpc.pb.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOnServer = "server:";

class ServerFolder : public FolderVolume {
 public:
  ServerFolder(const Connection& daemon, const fs::path& folder) : FolderVolume(folder), daemon_(daemon) {}

  void Attach(const std::string& path, v1::Input& input) override {
    input.set_server_path(ToWire((name() / path).string()));
  }

  // The daemon gives no file back.
  SharedFile Open(const std::string& /*path*/) override { return nullptr; }
  bool CanOpen() const override { return false; }

 protected:
  Listing ListFolder(const std::string& folder) const override {
    v1::ListServerFolderRequest request;
    request.set_path(ToWire((folder.empty() ? name() : name() / folder).string()));
    Listing listing;
    const grpc::Status status = daemon_.Persist([&](grpc::ClientContext& context) {
      const auto parts = v1::DatasetService::Stub(daemon_.channel()).ListServerFolder(&context, request);
      listing = {};
      for (v1::ListServerFolderResponse part; parts->Read(&part);) {
        listing.real_path = FromWire(part.real_path());
        for (const v1::ServerEntry& entry : part.entries())
          listing.entries.push_back({FromWire(entry.name()), entry.is_folder()});
      }
      return parts->Finish();
    });
    const grpc::StatusCode code = status.error_code();
    if (code != grpc::INVALID_ARGUMENT && code != grpc::NOT_FOUND && code != grpc::FAILED_PRECONDITION)
      daemon_.Check(status);
    listing.fault = status.error_message();
    return listing;
  }

 private:
  const Connection& daemon_;
};

}  // namespace

bool IsOnServer(const fs::path& source) { return source.native().starts_with(kOnServer); }

void RequireExists(const fs::path& source) {
  if (IsOnServer(source) || IsInBucket(source) || fs::exists(source)) return;
  throw Failure("there is no file or folder '" + ToWire(source.string()) + "'");
}

std::unique_ptr<Source> OpenFor(const Connection& daemon, const fs::path& source, SourceOptions flags) {
  if (IsOnServer(source) && !source.native().starts_with("server:/"))
    throw BrokenSource(source, "needs an absolute path, as in server:/data/photos");
  if (IsOnServer(source))
    return OpenTree(std::make_unique<ServerFolder>(daemon, source.native().substr(kOnServer.size())), flags);
  flags.max_file_bytes = daemon.status().limits().max_file_bytes();
  flags.in_place = daemon.IsPrivate();
  return OpenSource(source, flags);
}

}  // namespace hack
