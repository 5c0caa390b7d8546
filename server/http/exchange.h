#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// A request and its response, in terms that need no HTTP library.

namespace hack::http {

// Takes the next bytes, and returns false if it wants no more.
using Sink = std::function<bool(std::string_view)>;

// The header of one part of a multipart form.
struct FormPart {
  std::string name;
  std::string filename;
};

// It lasts until its handler returns. `has_gone` and `cut_off` last until the response is destroyed.
struct Request {
  std::string_view method;
  std::string_view path;  // still percent-encoded, like the query
  std::string_view query;
  std::string peer;        // ADDRESS:PORT
  std::string local_host;  // the address of this machine that the caller reached
  // Empty if there is no such header. Several of one name are joined by commas.
  std::function<std::string(const char* name)> header;
  std::function<bool()> has_gone;  // any thread may call it
  std::function<void()> cut_off;   // ends the connection; likewise
  bool is_form = false;            // multipart/form-data
  // Receives the body, once, which is not in memory until then. For a form, `begin_part` is called before
  // each part's bytes. Returns false if the body is malformed or cut short, if `sink` wants no more, or if
  // far more than `most_bytes` arrive, as they may in a form's framing.
  std::function<bool(std::int64_t most_bytes, const std::function<void(FormPart)>& begin_part,
                     const Sink& sink)>
      receive;
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  // In place of `body`: writes one of unknown length. If it returns false, the connection is broken off so
  // that the client can tell that the body is not whole.
  std::function<bool(const Sink&)> stream;
  std::shared_ptr<void> held;  // released once the response has been sent
};

}  // namespace hack::http
