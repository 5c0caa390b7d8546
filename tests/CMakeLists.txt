add_subdirectory(core)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(e2e)
