#pragma once

#include <string>

namespace hack {

// The programs that these tests run.
std::string HackdPath();
std::string HackctlPath();
std::string GrpcurlPath();

}  // namespace hack
