hack_library(similar
  SOURCES embeddings.cc explanation.cc nearest_images.cc
  PUBLIC hack_store
  PRIVATE hack_imaging hack_neighbours fmt::fmt)
