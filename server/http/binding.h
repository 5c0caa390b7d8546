#pragma once

#include <vector>

#include "server/http/body.h"
#include "server/http/routes.h"

namespace hack::http {

// The fields that a query or a form may set: the request's plain ones, and those of its images.
std::vector<const google::protobuf::FieldDescriptor*> ParametersOf(const Route& route);
// Where the request holds its image or images. Null if it has none.
const google::protobuf::FieldDescriptor* InputField(const Route& route);

// Fills the route's request from the body's `parts`, the query and the path. Throws Error for whatever does
// not fit, so that nothing is ignored in silence.
void Bind(const Route& route, const Request& request, std::vector<Part> parts, Message& message);

}  // namespace hack::http
