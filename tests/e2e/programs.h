#pragma once

namespace hack {

// The paths of the programs that these tests run.
extern const char* const kHackd;
extern const char* const kHackctl;
extern const char* const kGrpcurl;

}  // namespace hack
