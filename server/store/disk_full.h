#pragma once

#include "core/errors/error.h"

namespace hack {

// Nothing was changed, and the same call may work once there is room.
class DiskFull : public Error {
 public:
  DiskFull()
      : Error(ErrorCode::kExhausted,
              "the daemon's disk is full; delete data sets or models, or make room for its data folder") {}
};

}  // namespace hack
