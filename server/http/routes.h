#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/operations/reply.h"

namespace hack {
struct Backend;
struct Origin;
}  // namespace hack

namespace hack::http {

using google::protobuf::Message;

// Gives an operation its next request, and returns false when there is none.
using Requests = std::function<bool(Message&)>;
// Takes each of its responses, and returns false if the caller has gone.
using Responses = std::function<bool(const Message&)>;

// A function of server/operations/, with its types erased.
struct Operation {
  const Message* request = nullptr;  // an empty one
  const Message* response = nullptr;
  bool has_many_responses = false;
  std::function<Reply(const Backend&, const Origin&, const Requests&, const Responses&)> call;
};

// What the body of a POST may be.
enum class Body : std::uint8_t {
  kJson,
  kImages,  // JSON, an image file, or a multipart form of them
  kFile,    // the `part` of a stream of requests
};

// The few routes that are about HTTP itself, and have no operation.
enum class Builtin : std::uint8_t { kNone, kCreateSession, kHealth, kOpenApi };

struct Route {
  std::string_view method;
  // Each {variable} is one segment. The path from /v1/ to the last of them is the name of a resource, and
  // fills the request's `parent`, `name`, `model` or `upload`.
  std::string path;
  std::string_view summary;
  Operation operation;
  Body body = Body::kJson;
  Builtin builtin = Builtin::kNone;

  // Its operation's, such as "GetModel".
  std::string_view Name() const;
  // The field that the path fills. Null if it has no variable.
  const google::protobuf::FieldDescriptor* ResourceField() const;
  // The responses' `part`, if they are a file in parts. Null otherwise.
  const google::protobuf::FieldDescriptor* FileField() const;
};

// All that the daemon answers, but for the app's files. The OpenAPI file is made from it.
std::span<const Route> Routes();

// The routes, of any method, that have this percent-encoded path.
std::vector<const Route*> RoutesAt(std::string_view path);
// The segments of `path` that make the resource's name, still encoded. `route` has that path.
std::vector<std::string_view> ResourceSegments(const Route& route, std::string_view path);

}  // namespace hack::http
