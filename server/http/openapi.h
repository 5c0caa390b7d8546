#pragma once

#include <string>

namespace hack::http {

// The routes and their messages, in OpenAPI 3.1. Thread-safe.
const std::string& OpenApiText();

}  // namespace hack::http
