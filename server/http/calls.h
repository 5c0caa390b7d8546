#pragma once

#include "server/http/exchange.h"
#include "server/http/routes.h"

namespace hack::http {

// Receives the request of a route that has an operation, calls that, and answers.
//
// `authorize` returns the credential that the gate is to check, or throws Error. No body is received before
// both have passed.
Response CallOperation(const Backend& backend, const Route& route, const Request& request,
                       const std::function<std::string()>& authorize);

}  // namespace hack::http
