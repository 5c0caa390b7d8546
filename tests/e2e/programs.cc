#include "tests/e2e/programs.h"

namespace hack {

std::string HackdPath() { return HACKD; }
std::string HackctlPath() { return HACKCTL; }
std::string GrpcurlPath() { return GRPCURL; }

}  // namespace hack
