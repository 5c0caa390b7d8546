#include <absl/strings/str_split.h>

#include <algorithm>

#include "server/http/routes.h"

namespace hack::http {
namespace {

// Returns how many of the path's characters the pattern spells out, or -1 if it does not fit.
int Fit(std::string_view pattern, std::string_view path) {
  int spelled = 0;
  for (;;) {
    const std::string_view literal = pattern.substr(0, pattern.find('{'));
    if (!path.starts_with(literal)) return -1;
    spelled += static_cast<int>(literal.size());
    path.remove_prefix(literal.size());
    if (literal.size() == pattern.size()) return path.empty() ? spelled : -1;
    pattern.remove_prefix(pattern.find('}') + 1);
    const std::size_t end =
        pattern.starts_with(':') ? path.rfind(':') : std::min(path.find('/'), path.size());
    if (end == 0 || end == std::string_view::npos || path.find('/') < end) return -1;
    path.remove_prefix(end);
  }
}

}  // namespace

std::string_view Route::Name() const {
  const std::string_view type = operation.request->GetDescriptor()->name();
  return type.substr(0, type.rfind("Request"));
}

const google::protobuf::FieldDescriptor* Route::ResourceField() const {
  if (path.find('{') == std::string::npos) return nullptr;
  for (const char* name : {"parent", "name", "model", "upload"}) {
    if (const auto* const field = operation.request->GetDescriptor()->FindFieldByName(name)) return field;
  }
  return nullptr;
}

const google::protobuf::FieldDescriptor* Route::FileField() const {
  return operation.response->GetDescriptor()->FindFieldByName("part");
}

// A name may hold a colon, so "{model}" fits "m:score" too. The path that spells more out wins.
std::vector<const Route*> RoutesAt(std::string_view path) {
  std::vector<const Route*> found;
  int best = 0;
  for (const Route& route : Routes()) {
    const int fit = Fit(route.path, path);
    if (fit < best) continue;
    if (fit > std::exchange(best, fit)) found.clear();
    found.push_back(&route);
  }
  return found;
}

std::vector<std::string_view> ResourceSegments(const Route& route, std::string_view path) {
  constexpr std::string_view kVersion = "/v1/";
  const std::size_t after_name = route.path.size() - route.path.rfind('}') - 1;
  return absl::StrSplit(path.substr(kVersion.size(), path.size() - kVersion.size() - after_name), '/');
}

}  // namespace hack::http
