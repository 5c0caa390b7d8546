add_library(hack_review INTERFACE)
