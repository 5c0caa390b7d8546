hack_test(server LABEL server
  SOURCES cluster_executor_test.cc inputs_test.cc jobs_test.cc report_test.cc serving_test.cc store_test.cc
  LIBRARIES hack_executors hack_report hack_serving SQLiteCpp)
