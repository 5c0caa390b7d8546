#pragma once

#include <string>

namespace hack {

// `hackd worker`: takes tasks from the daemon until it has none left. A task that fails is reported to the
// daemon; this throws only if the daemon cannot be told.
void RunWorker(const std::string& daemon_address, const std::string& token);

}  // namespace hack
