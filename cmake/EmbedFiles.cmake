# Writes OUTPUT: the C++ initialiser {"NAME", "TEXT"} for each of FILES.
set(entries "")
foreach(file IN LISTS FILES)
  get_filename_component(name "${file}" NAME)
  file(READ "${file}" text)
  string(APPEND entries "{\"${name}\", R\"hack(${text})hack\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${entries}")
