hack_test(core LABEL core
  SOURCES analysis_test.cc assignment_test.cc disk_test.cc folding_test.cc kinds_test.cc neighbours_test.cc
          packing_test.cc reassignment_test.cc safetensors_test.cc subsets_test.cc
  LIBRARIES hack_analysis hack_encoders hack_geometry hack_kinds hack_matching hack_neighbours hack_selection)
hack_test(training LABEL core
  SOURCES details_test.cc device_test.cc evidence_test.cc integer_test.cc kernels_test.cc network_test.cc registry_test.cc
          training_test.cc
  LIBRARIES hack_backbones hack_check hack_layers hack_scoring hack_training hack_vectors torch)
hack_list_backbones(training_test)
if(TARGET hack_imaging)
  find_package(PNG REQUIRED)
  hack_test(imaging LABEL core
    SOURCES copies_test.cc image_formats_test.cc imaging_test.cc shots_test.cc
    LIBRARIES hack_copies libjpeg-turbo::turbojpeg opencv_imgcodecs opencv_imgproc PNG::PNG TIFF::CXX TIFF::TIFF)
  # Shows tests/python/test_pictures.py what a file is decoded to.
  add_executable(hack_decode decode_main.cc)
  target_link_libraries(hack_decode PRIVATE hack_imaging CLI11::CLI11 opencv_imgcodecs)
  set_target_properties(hack_decode PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")
  hack_optimise_lightly(hack_decode)
endif()
