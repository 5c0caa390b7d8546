#include "server/report/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "server/app/files.h"

namespace hack {
namespace {

constexpr std::string_view kHtml =
#include "page/report.html.inc"
    ;
constexpr std::string_view kUnpacker =
#include "page/unpack.js.inc"
    ;

// What page/unpack.js reads. The style sheets keep the order in which the app's own page names them.
std::string PackedApp() {
  const std::string_view page = std::ranges::find(AppFiles(), "index.html", &AppFile::name)->text;
  std::vector<AppFile> files(AppFiles().begin(), AppFiles().end());
  std::ranges::stable_sort(files, {}, [&](const AppFile& file) { return page.find(file.name); });
  std::string style;
  nlohmann::json modules;
  for (const auto& [name, text] : files) {
    if (name.ends_with(".css")) style += text;
    if (name.ends_with(".js") && !name.starts_with("daemon_")) modules[name] = text;
  }
  const std::string text = nlohmann::json{{"style", style}, {"modules", modules}}.dump();
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
                text.size(), Z_BEST_COMPRESSION) != Z_OK)
    throw std::bad_alloc();
  return absl::Base64Escape(packed.substr(0, size));
}

}  // namespace

PageFrame MakePageFrame() {
  constexpr std::string_view kDataMark = "<!-- data -->";
  const std::string app = fmt::format(R"(<script id="app" type="text/plain">{}</script><script>{}</script>)",
                                      PackedApp(), kUnpacker);
  const std::size_t data = kHtml.find(kDataMark);
  return {std::string(kHtml.substr(0, data)) + R"(<script id="data" type="application/json">)",
          "</script>" + absl::StrReplaceAll(kHtml.substr(data + kDataMark.size()), {{"<!-- app -->", app}})};
}

}  // namespace hack
