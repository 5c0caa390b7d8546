# The package's own target would bring compression, which the daemon does not offer.
find_path(HACK_HTTPLIB_FOLDER httplib.h REQUIRED)
hack_library(http_listener SOURCES listener.cc)
target_include_directories(hack_http_listener SYSTEM PRIVATE "${HACK_HTTPLIB_FOLDER}")
hack_library(http_connections SOURCES connections.cc PRIVATE OpenSSL::SSL spdlog::spdlog)
target_link_libraries(hack_http_listener PRIVATE hack_http_connections)

hack_library(http
  SOURCES binding.cc body.cc calls.cc json.cc openapi.cc origins.cc pages.cc relay.cc routes.cc service.cc table.cc
  PUBLIC hack_operations
  PRIVATE hack_app hack_http_listener hack_review_operations hack_viewing_operations absl::strings
          nlohmann_json::nlohmann_json spdlog::spdlog utf8_range::utf8_validity)
hack_embed(hack_http openapi_frame.json)

hack_optimise_lightly(hack_http hack_http_connections hack_http_listener)
