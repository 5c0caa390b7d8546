#include "tests/e2e/programs.h"

namespace hack {

const char* const kHackd = HACKD;
const char* const kHackctl = HACKCTL;
const char* const kGrpcurl = GRPCURL;

}  // namespace hack
