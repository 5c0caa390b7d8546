hack_test(client LABEL client
  SOURCES archives_test.cc layouts_test.cc rows_test.cc sources_test.cc tables_test.cc wire_test.cc
  LIBRARIES hack_output hack_sources hack_wire LibArchive::LibArchive ZLIB::ZLIB)
