#include "server/report/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace hack {
namespace {

constexpr std::string_view kHtml =
#include "page/index.html.inc"
    ;
constexpr std::string_view kStyle =
#include "page/style.css.inc"
    ;

// Modules in one file can import each other only by addresses that hold their text.
std::string ImportMap() {
  nlohmann::json imports;
  const auto add = [&](const char* name, std::string_view source) {
    imports[name] = "data:text/javascript;charset=utf-8;base64," + absl::Base64Escape(source);
  };
  add("data",
#include "page/data.js.inc"
  );
  add("disk",
#include "page/disk.js.inc"
  );
  add("elements",
#include "page/elements.js.inc"
  );
  add("gestures",
#include "page/gestures.js.inc"
  );
  add("lists",
#include "page/lists.js.inc"
  );
  add("main",
#include "page/main.js.inc"
  );
  add("mosaic",
#include "page/mosaic.js.inc"
  );
  add("overview",
#include "page/overview.js.inc"
  );
  add("review",
#include "page/review.js.inc"
  );
  add("ticks",
#include "page/ticks.js.inc"
  );
  return nlohmann::json{{"imports", imports}}.dump();
}

}  // namespace

PageFrame MakePageFrame() {
  constexpr std::string_view kDataMark = "<!-- data -->";
  const std::string head =
      fmt::format(R"(<style>{}</style><script type="importmap">{}</script>)", kStyle, ImportMap());
  const std::size_t data = kHtml.find(kDataMark);
  return {absl::StrReplaceAll(kHtml.substr(0, data), {{"<!-- style and modules -->", head}}) +
              R"(<script id="data" type="application/json">)",
          "</script>" + std::string(kHtml.substr(data + kDataMark.size()))};
}

}  // namespace hack
