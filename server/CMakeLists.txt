find_package(spdlog CONFIG REQUIRED GLOBAL)
find_package(SQLiteCpp CONFIG REQUIRED GLOBAL)
find_package(SQLite3 REQUIRED GLOBAL)

find_package(CURL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED GLOBAL)

add_subdirectory(store)
add_subdirectory(report)

hack_library(weights
  SOURCES weights/download.cc weights/weights_library.cc
  PUBLIC hack_encoders
  PRIVATE hack_store CURL::libcurl fmt::fmt)

hack_library(telemetry
  SOURCES telemetry/log.cc telemetry/metrics.cc
  PUBLIC hack_wire
  PRIVATE absl::log_globals absl::log_initialize absl::log_sink_registry nlohmann_json::nlohmann_json
          prometheus-cpp::pull spdlog::spdlog)
hack_library(access
  SOURCES access/certificate.cc access/secret_file.cc access/token_file.cc
  PUBLIC hack_wire
  PRIVATE hack_store absl::strings nlohmann_json::nlohmann_json OpenSSL::Crypto spdlog::spdlog)
hack_library(inputs
  SOURCES inputs/embedding.cc inputs/import_roots.cc inputs/limits.cc inputs/preprocessing.cc
  PUBLIC hack_encoders hack_imaging
  PRIVATE hack_wire fmt::fmt)
hack_library(jobs
  SOURCES jobs/resources.cc jobs/capacity.cc jobs/job_log.cc jobs/job_queue.cc jobs/job_run.cc
          jobs/plan.cc jobs/settings.cc jobs/task_board.cc
  PUBLIC hack_store hack_telemetry hack_weights
  PRIVATE hack_inputs hack_scoring absl::strings spdlog::spdlog)
hack_library(executors
  SOURCES executors/child_process.cc executors/cluster_executor.cc executors/kubernetes.cc
          executors/kubernetes_api.cc executors/local_executor.cc executors/slurm.cc
  PUBLIC hack_jobs
  PRIVATE hack_access absl::strings CURL::libcurl nlohmann_json::nlohmann_json spdlog::spdlog)
hack_embed(hack_executors executors/kubernetes_job.json)
hack_library(serving
  SOURCES serving/memory_budget.cc serving/served_model.cc serving/serving.cc
  PUBLIC hack_backbones hack_inputs hack_scoring hack_store hack_telemetry hack_weights
  PRIVATE spdlog::spdlog)
hack_library(transfer
  SOURCES transfer/export.cc transfer/import.cc transfer/records.cc
  PUBLIC hack_inputs hack_store nlohmann_json::nlohmann_json
  PRIVATE absl::strings fmt::fmt)
hack_library(rpc
  SOURCES rpc/activity.cc rpc/daemon_service.cc rpc/dataset_service.cc rpc/gate.cc rpc/health_service.cc
          rpc/job_service.cc rpc/listeners.cc rpc/model_service.cc rpc/requests.cc rpc/responses.cc
          rpc/scoring_service.cc rpc/status.cc rpc/task_messages.cc rpc/worker_service.cc
  PUBLIC hack_access hack_jobs hack_serving
  PRIVATE hack_api hack_report hack_transfer hack_worker_api gRPC::grpc++_reflection spdlog::spdlog)
hack_library(worker
  SOURCES worker/daemon_link.cc worker/sigterm.cc worker/features.cc worker/worker.cc
  PRIVATE hack_analysis hack_backbones hack_check hack_gpu hack_inputs hack_scoring hack_telemetry hack_worker_api
          spdlog::spdlog)

add_executable(hackd daemon.cc flags.cc main.cc tools.cc workforce.cc)
target_link_libraries(hackd PRIVATE hack_check hack_executors hack_gpu hack_rpc hack_transfer hack_worker absl::strings
  CLI11::CLI11 gRPC::grpc++ spdlog::spdlog)
