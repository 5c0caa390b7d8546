add_library(hack_http INTERFACE)
