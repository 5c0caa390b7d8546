#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/browser.h"
#include "client/output/console.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "hack/v1/daemon_service.grpc.pb.h"
#include "proto/wire/data_folder.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

// "node" for "node:50051" or "dns:///node:50051", and "[::1]" for "[::1]:50051".
std::string HostOfServer(std::string_view address) {
  if (address.starts_with("unix:") || address.starts_with("unix-abstract:")) return "localhost";
  address.remove_prefix(address.rfind('/') + 1);
  return std::string(address.substr(0, address.starts_with('[') ? address.find(']') + 1 : address.find(':')));
}

// A daemon that listens on all of its addresses does not know by which one it is reached.
std::string ReachableUrl(std::string url, const Connection& daemon) {
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    throw Failure(fmt::format("the daemon gave '{}' as its app's address, which is no web address", url));
  for (const std::string_view wildcard : {"//0.0.0.0:", "//[::]:"}) {
    if (const std::size_t at = url.find(wildcard); at != std::string::npos)
      url.replace(at, wildcard.size(), "//" + HostOfServer(daemon.description()) + ":");
  }
  return url;
}

// All of it follows the '#', which a browser sends to no server and no proxy.
std::string AppFragment(std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : fields) {
    if (!value.empty()) parts.push_back(fmt::format("{}={}", name, PercentEncoded(value)));
  }
  return "/#" + absl::StrJoin(parts, "&");
}

bool ShowApp(const std::string& address, bool has_ticket) {
  if (!has_ticket) return OpenInBrowser(address);
  try {
    const std::filesystem::path folder = DefaultDataFolder();
    CreatePrivateFolder(folder);
    return OpenInBrowser(WriteRedirect(folder / "open-app.html", address));
  } catch (const std::exception& error) {
    Warn(ToWire(error.what()));
    return false;
  }
}

// The private daemon leaves when it is idle, and somebody who looks at one picture for a minute is not done.
void StayWithPrivateDaemon(const Connection& daemon, const std::string& url) {
  namespace health = grpc::health::v1;
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int /*number*/) { _exit(0); });
  const std::string port = url.substr(url.rfind(':') + 1);
  Note(fmt::format("from another machine, first forward the port: ssh -L {0}:127.0.0.1:{0} THIS_HOST", port));
  Note("the app runs until you press Ctrl-C; every decision is saved as you make it");
  const std::unique_ptr<grpc::ClientContext> context = daemon.NewContext();
  const auto watch = health::Health::Stub(daemon.channel()).Watch(context.get(), {});
  health::HealthCheckResponse state;
  while (watch->Read(&state) && state.status() == health::HealthCheckResponse::SERVING) {
  }
  context->TryCancel();
  throw Failure("the private daemon has stopped, and the app with it; `hackctl ui` starts both again");
}

}  // namespace

void OpenUi(const Context& context, const UiFlags& flags) {
  const Connection& daemon = context.daemon;
  const std::string model =
      flags.model.empty() ? "" : GetModel(daemon, daemon.NameIn(kModels, flags.model)).name();
  const v1::OpenAppResponse app = daemon.Call(&v1::DaemonService::Stub::OpenApp, v1::OpenAppRequest());
  const std::string url = ReachableUrl(app.url(), daemon);
  const std::string address = url + AppFragment({{"ticket", app.ticket()},
                                                 {"project", ShortName(daemon.Project())},
                                                 {"model", ShortName(model)},
                                                 {"author", LoginName()}});
  context.printer.Outcome({{"url", address}}, address);
  std::cout.flush();
  if (!flags.no_browser && !ShowApp(address, !app.ticket().empty())) Note("no browser could be started");
  if (!app.ticket().empty()) Note("this address lets one browser in as you, within ten minutes");
  if (daemon.IsPrivate()) StayWithPrivateDaemon(daemon, url);
}

}  // namespace hack
