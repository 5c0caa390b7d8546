hack_library(review
  SOURCES cleaning.cc
  PUBLIC hack_store)
