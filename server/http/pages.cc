#include "server/http/pages.h"

#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include "proto/wire/digest.h"
#include "server/app/files.h"

namespace hack::http {
namespace {

std::string ContentTypeOf(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return "application/octet-stream";
}

}  // namespace

Pages::Pages() {
  for (const AppFile& file : AppFiles()) {
    const Digest hash = Sha256(file.text);
    by_path_[fmt::format("/{}", file.name)] = {
        file.text, ContentTypeOf(file.name),
        fmt::format("\"{:02x}\"", fmt::join(std::span(hash).first(8), ""))};
  }
  by_path_["/"] = by_path_.at("/index.html");
}

Response Pages::Get(const Request& request) const {
  const Page& page = by_path_.find(request.path)->second;
  const bool is_cached = absl::StrContains(request.header("If-None-Match"), page.tag);
  Response response = is_cached ? Response{304} : Response{200, page.content_type, std::string(page.text)};
  response.headers = {{"ETag", page.tag}, {"Cache-Control", "no-cache"}};
  return response;
}

}  // namespace hack::http
