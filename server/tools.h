#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/daemon.h"

// hackd's commands that do one thing and end. They print their results, and return whether all is well.

namespace hack {

void Fetch(const std::filesystem::path& folder, std::vector<std::string> names);
bool Check(const DaemonOptions& options);
bool VerifyFolder(const std::filesystem::path& folder, bool accepts);

// Writes a certificate, its key, a token file, an admin's token and a hackd.toml that names them.
void Initialise(const std::filesystem::path& folder, std::vector<std::string> hosts);
void PrintTokens(const std::filesystem::path& file);

}  // namespace hack
