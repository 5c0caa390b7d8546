hack_library(viewing
  SOURCES candidate_pool.cc disk_sample.cc known_images.cc model_diff.cc new_images.cc prototypes.cc source_file.cc
  PUBLIC hack_selection hack_serving
  PRIVATE fmt::fmt)
