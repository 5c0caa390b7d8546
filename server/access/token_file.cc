#include "server/access/token_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <thread>

#include "proto/wire/resource_name.h"
#include "server/access/secret_file.h"
#include "server/store/file.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using OrderedJson = nlohmann::ordered_json;
using Entry = TokenFile::Entry;

void RequireValid(bool holds, const std::string& rule) {
  if (!holds) throw Error(ErrorCode::kInvalid, rule);
}

void Check(const Caller& caller) {
  RequireValid(IsValidName(caller.name) && std::ranges::all_of(caller.projects, IsValidName),
               std::string(kNameRule));
  if (caller.role == Role::kAdmin) {
    RequireValid(caller.projects.empty() && caller.folders.empty(),
                 "an admin has every project and folder, so name none");
  } else {
    RequireValid(!caller.projects.empty(), "a token needs a project, unless its role is admin");
  }
  RequireValid(
      std::ranges::all_of(caller.folders, [](const std::string& folder) { return folder.starts_with('/'); }),
      "a folder is an absolute path");
}

// Its errors quote nothing, since someone may have pasted a token there.
Entry ParseLine(std::string_view line) {
  try {
    const OrderedJson fields = OrderedJson::parse(line);
    const std::vector<std::string> none;
    const Caller caller{fields.at("name"), ParseRole(fields.at("role")), fields.value("projects", none),
                        fields.value("folders", none)};
    Check(caller);
    Entry entry{.caller = std::make_shared<const Caller>(caller)};
    std::string hash;
    RequireValid(absl::HexStringToBytes(fields.at("sha256").get<std::string>(), &hash) &&
                     hash.size() == entry.hash.size(),
                 "sha256 is 64 hexadecimal digits");
    std::ranges::copy(hash, entry.hash.begin());
    return entry;
  } catch (const OrderedJson::exception&) {
    throw Error(ErrorCode::kInvalid, "expected a JSON object with name, role, projects and sha256");
  }
}

struct Contents {
  std::vector<Entry> entries;
  std::string other_lines;  // comments, and those that cannot be read
};

Contents Read(const fs::path& file) {
  const std::string text = ReadSecret(file);
  Contents contents;
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::string_view stripped = absl::StripAsciiWhitespace(line);
    if (stripped.empty()) continue;
    try {
      if (!stripped.starts_with('#')) {
        contents.entries.push_back(ParseLine(line));
        continue;
      }
    } catch (const Error& error) {
      spdlog::error("{}, line {}: {}; that line is left out", file.string(), number, error.what());
    }
    contents.other_lines += fmt::format("{}\n", line);
  }
  return contents;
}

// The lock keeps two changes at once from losing one of them.
void Change(const fs::path& file, const std::function<void(std::vector<Entry>&)>& change) {
  const File lock(file.string() + ".lock", O_RDWR | O_CREAT);
  while (!lock.TryLock()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const bool is_new = !exists(file);
  auto [entries, text] = is_new ? Contents() : Read(file);
  change(entries);
  if (is_new) spdlog::info("making a new token file, {}", file.string());
  for (const auto& [hash, caller] : entries) {
    const OrderedJson line{{"name", caller->name},
                           {"role", NameOf(caller->role)},
                           {"projects", caller->projects},
                           {"folders", caller->folders},
                           {"sha256", fmt::format("{:02x}", fmt::join(hash, ""))}};
    text += line.dump() + '\n';
  }
  WriteSecret(file, text);
}

}  // namespace

Role ParseRole(const std::string& name) {
  const auto* const found = std::ranges::find(kRoleNames, name);
  RequireValid(found != kRoleNames.end(), "a role is score, user or admin");
  return static_cast<Role>(found - kRoleNames.begin());
}

std::string AddToken(const fs::path& file, const Caller& caller) {
  Check(caller);
  const std::string token = "hack_" + RandomToken() + RandomToken();
  Change(file, [&](std::vector<Entry>& entries) {
    RequireValid(
        std::ranges::none_of(entries, [&](const Entry& entry) { return entry.caller->name == caller.name; }),
        fmt::format("there is a token named '{}' already; revoke it, or choose another name", caller.name));
    entries.push_back({Sha256(token), std::make_shared<const Caller>(caller)});
  });
  return token;
}

void RevokeToken(const fs::path& file, const std::string& name) {
  Change(file, [&](std::vector<Entry>& entries) {
    RequireValid(std::erase_if(entries, [&](const Entry& entry) { return entry.caller->name == name; }) > 0,
                 "no token has that name; `hackd token list` shows the names");
  });
}

std::vector<Caller> ListTokens(const fs::path& file) {
  std::vector<Caller> callers;
  for (const Entry& entry : Read(file).entries) callers.push_back(*entry.caller);
  return callers;
}

TokenFile::TokenFile(fs::path file) : file_(std::move(file)) {
  if (file_.empty()) return;
  ReadSecret(file_);
  Refresh();
}

void TokenFile::Refresh() {
  struct stat status{};
  stat(file_.c_str(), &status);
  const std::vector<std::int64_t> stamp{static_cast<std::int64_t>(status.st_ino), status.st_size,
                                        status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  if (stamp == stamp_) return;

  entries_.clear();
  try {
    entries_ = Read(file_).entries;
    stamp_ = stamp;
    spdlog::info("tokens in {}: {}", file_.string(), entries_.size());
  } catch (const std::exception& error) {
    stamp_.clear();  // the fault may pass with no change to the file
    spdlog::error("{}; no token is accepted until it can be read", error.what());
  }
}

std::shared_ptr<const Caller> TokenFile::Identify(std::string_view token) {
  static const auto anybody = std::make_shared<const Caller>(Caller{.role = Role::kAdmin});
  if (file_.empty()) return anybody;
  if (token.empty()) throw Error(ErrorCode::kDenied, "this daemon needs a token; put one in HACK_TOKEN");
  const Digest hash = Sha256(token);
  std::shared_ptr<const Caller> found;
  const std::scoped_lock lock(mutex_);
  Refresh();
  for (const Entry& entry : entries_) {
    if (CRYPTO_memcmp(hash.data(), entry.hash.data(), hash.size()) == 0) found = entry.caller;
  }
  if (!found) throw Error(ErrorCode::kDenied, "the token is unknown, or has been revoked");
  return found;
}

}  // namespace hack
