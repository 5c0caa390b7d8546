hack_library(report
  SOURCES disk_picture.cc evidence.cc html_report.cc page.cc sample.cc sectors.cc
  PUBLIC hack_similar hack_store
  PRIVATE hack_imaging absl::strings fmt::fmt nlohmann_json::nlohmann_json)
foreach(file index.html style.css data.js disk.js elements.js gestures.js lists.js main.js mosaic.js overview.js review.js
             ticks.js)
  hack_embed(hack_report page/${file})
endforeach()
