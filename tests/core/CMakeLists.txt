hack_test(core LABEL core
  SOURCES analysis_test.cc assignment_test.cc disk_test.cc neighbours_test.cc packing_test.cc safetensors_test.cc
  LIBRARIES hack_analysis hack_encoders hack_geometry hack_matching hack_neighbours)
hack_test(training LABEL core
  SOURCES network_test.cc training_test.cc
  LIBRARIES hack_scoring hack_training torch)
if(TARGET hack_imaging)
  hack_test(imaging LABEL core SOURCES imaging_test.cc LIBRARIES hack_imaging opencv_imgcodecs opencv_imgproc)
endif()
