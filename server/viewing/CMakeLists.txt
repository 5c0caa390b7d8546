hack_library(viewing
  SOURCES disk_sample.cc model_diff.cc new_images.cc prototypes.cc source_file.cc
  PUBLIC hack_serving
  PRIVATE fmt::fmt)
