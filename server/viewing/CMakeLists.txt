add_library(hack_viewing INTERFACE)
