hack_test(client LABEL client
  SOURCES rows_test.cc sources_test.cc wire_test.cc
  LIBRARIES hack_output hack_sources hack_wire ZLIB::ZLIB)
