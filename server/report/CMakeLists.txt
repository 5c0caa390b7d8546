hack_library(report
  SOURCES disk_picture.cc evidence.cc html_report.cc page.cc sample.cc sectors.cc
  PUBLIC hack_similar hack_store
  PRIVATE hack_app hack_imaging absl::strings fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
hack_embed(hack_report page/report.html)
hack_embed(hack_report page/unpack.js)
