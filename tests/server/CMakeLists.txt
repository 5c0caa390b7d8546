hack_test(server LABEL server
  SOURCES cluster_executor_test.cc copy_finder_test.cc fair_share_test.cc forecast_test.cc gpu_sharing_test.cc
          inputs_test.cc jobs_test.cc kept_features_test.cc operations_test.cc report_test.cc
          results_test.cc serving_test.cc sessions_test.cc slurm_test.cc store_test.cc
  LIBRARIES hack_executors hack_operations hack_report hack_results hack_serving hack_stages hack_transfer hack_worker
            opencv_imgcodecs opencv_imgproc SQLiteCpp)
