// What ./run lint precompiles for the sources in tests/.

#include <gmock/gmock.h>

#include "dev/precompiled/service.h"
