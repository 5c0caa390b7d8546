#pragma once

#include <string_view>

namespace hack {

// Whether HOST:PORT or unix:PATH can be reached from this machine alone. Of host names, only localhost
// counts.
bool IsLocal(std::string_view address);

}  // namespace hack
