#include "server/tools.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <iostream>

#include "core/check/check.h"
#include "core/gpu/gpu.h"
#include "core/pretrained/registry.h"
#include "proto/wire/data_folder.h"
#include "proto/wire/text.h"
#include "server/access/certificate.h"
#include "server/access/secret_file.h"
#include "server/access/token_file.h"
#include "server/store/verify.h"
#include "server/weights/weights_library.h"
#include "server/worker/self_check.h"
#include "server/workforce.h"

namespace hack {

namespace fs = std::filesystem;

void Fetch(const std::filesystem::path& folder, std::vector<std::string> names) {
  if (names.empty()) {
    for (const BackboneEntry& backbone : RegisteredBackbones()) names.push_back(backbone.name);
  }
  for (const std::string& name : names) {
    int shown = -1;
    const std::filesystem::path path = WeightsLibrary({folder}).Fetch(name, [&](double fraction) {
      const int percent = static_cast<int>(fraction * 5) * 20;
      if (std::exchange(shown, percent) != percent) spdlog::info("downloading {}: {}%", name, percent);
      return true;
    });
    fmt::print("{}\n", path.string());
  }
}

bool Check(const DaemonOptions& options) {
  ConfigureCompute(1);
  bool agree = true;
  for (const Device& device : ChooseDevices(options.device)) {
    const std::string name =
        device.cuda ? fmt::format("{} ({})", device.Name(), gpu::Describe(device.index).name) : device.Name();
    const CheckOutcome outcome = CheckCard(device, MostGpuUse(options));
    if (outcome.is_inconclusive) {
      std::cout << "the kernels on " << name << " cannot be checked: " << outcome.fault << '\n';
    } else if (!outcome.fault.empty()) {
      std::cout << (outcome.use == GpuUse::kPlain ? "the kernels on " : "CUDA graphs on ") << name
                << " are wrong: " << outcome.fault << '\n';
    } else if (outcome.use != GpuUse::kPlain) {
      std::cout << "the kernels on " << name << " agree with LibTorch on the CPU\n";
    }
    agree &= outcome.fault.empty();
    PrintSpeeds(device, EngineFor(outcome.use), TasksPerWorker(options, device), std::cout);
  }
  return agree;
}

bool VerifyFolder(const fs::path& folder, bool accepts) {
  if (accepts) AcceptAsItIs(folder);
  const Verification found = Verify(folder);
  for (const std::string& fault : found.faults) fmt::print("{}\n", Printable(fault));
  if (!found.faults.empty()) {
    spdlog::error(
        "{} is damaged. Restore a backup, or submit damaged data sets again and delete damaged models{}",
        folder.string(),
        found.can_be_accepted ? "; `hackd verify --accept` then takes changed pages as they are, and drops "
                                "the changes that a damaged log has lost"
                              : "");
    return false;
  }
  fmt::print("{} is sound; data sets: {}, models: {}, stored files: {}\n", folder.string(), found.datasets,
             found.models, found.files);
  return true;
}

void Initialise(const fs::path& folder, std::vector<std::string> hosts) {
  const auto path = [&](const char* name) { return absolute(folder / name).lexically_normal().string(); };
  for (const char* name : {"cert.pem", "key.pem", "tokens.jsonl", "admin.token", "hackd.toml"}) {
    if (fs::exists(path(name)))
      throw Error(ErrorCode::kConflict, path(name) + " is there already, and is kept; choose another folder");
  }
  const std::string own = HostName();
  for (const char* usual : {own.c_str(), "localhost", "127.0.0.1", "::1"}) {
    if (std::ranges::count(hosts, usual) == 0) hosts.emplace_back(usual);
  }
  const TlsIdentity identity = MakeIdentity(hosts);
  CreatePrivateFolder(folder);
  WriteSecret(path("cert.pem"), identity.certificate);
  fs::permissions(path("cert.pem"), fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  WriteSecret(path("key.pem"), identity.key);
  WriteSecret(path("admin.token"),
              AddToken(path("tokens.jsonl"), {.name = "admin", .role = Role::kAdmin}) + '\n');
  WriteSecret(path("hackd.toml"), fmt::format("tls-cert = {:?}\ntls-key = {:?}\ntokens = {:?}\n",
                                              path("cert.pem"), path("key.pem"), path("tokens.jsonl")));
  fmt::print(R"(Made a certificate for {}, good for {} days, and an admin's token.

Serve:
  hackd --config {} --listen 0.0.0.0:50051
Call, with copies of these two files:
  hackctl --server {}:50051 --tls-ca {} --token-file {} status
Let others in, and give them their token and cert.pem:
  hackd --config {} token add NAME --project PROJECT
)",
             fmt::join(hosts, ", "), kCertificateDays, path("hackd.toml"), hosts.front(), path("cert.pem"),
             path("admin.token"), path("hackd.toml"));
}

void PrintTokens(const fs::path& file) {
  for (const Caller& caller : ListTokens(file)) {
    fmt::print("{}\t{}\t{}\t{}\n", caller.name, NameOf(caller.role), fmt::join(caller.projects, ","),
               fmt::join(caller.folders, ","));
  }
}

}  // namespace hack
