find_package(spdlog CONFIG REQUIRED GLOBAL)
find_package(SQLiteCpp CONFIG REQUIRED GLOBAL)
find_package(SQLite3 REQUIRED GLOBAL)

find_package(ZLIB REQUIRED GLOBAL)
find_package(CURL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED GLOBAL)

hack_library(results SOURCES results/json.cc PUBLIC hack_analysis nlohmann_json::nlohmann_json)
hack_library(hub
  SOURCES hub/configuration.cc hub/hub_encoder.cc
  PUBLIC hack_encoders
  PRIVATE absl::strings fmt::fmt nlohmann_json::nlohmann_json)
add_subdirectory(store)
add_subdirectory(similar)
add_subdirectory(review)
add_subdirectory(viewing)
add_subdirectory(app)
add_subdirectory(report)

hack_library(weights
  SOURCES weights/download.cc weights/hub_repository.cc weights/weights_library.cc
  PUBLIC hack_encoders
  PRIVATE hack_backbones hack_store absl::strings CURL::libcurl spdlog::spdlog)

hack_library(telemetry
  SOURCES telemetry/log.cc telemetry/metrics.cc
  PUBLIC hack_wire
  PRIVATE absl::log_globals absl::log_initialize absl::log_sink_registry nlohmann_json::nlohmann_json
          prometheus-cpp::pull spdlog::spdlog)
hack_library(access
  SOURCES access/certificate.cc access/secret_file.cc access/sessions.cc access/token_file.cc
  PUBLIC hack_wire
  PRIVATE hack_store absl::strings nlohmann_json::nlohmann_json OpenSSL::SSL spdlog::spdlog)
hack_library(inputs
  SOURCES inputs/embedding.cc inputs/import_roots.cc inputs/limits.cc inputs/preprocessing.cc
  PUBLIC hack_encoders hack_imaging
  PRIVATE hack_wire fmt::fmt)
hack_library(jobs
  SOURCES jobs/capacity.cc jobs/card_records.cc jobs/fair_share.cc jobs/housekeeper.cc jobs/job_log.cc
          jobs/job_queue.cc jobs/job_run.cc jobs/rendering_choice.cc jobs/resources.cc jobs/running_job.cc
          jobs/settings.cc jobs/task_board.cc
  PUBLIC hack_store hack_telemetry hack_weights
  PRIVATE hack_inputs spdlog::spdlog)
hack_library(child_process SOURCES worker/child_process.cc PRIVATE absl::strings fmt::fmt)
hack_library(executors
  SOURCES executors/cluster_executor.cc executors/kubernetes.cc
          executors/kubernetes_api.cc executors/local_executor.cc executors/queue_board.cc
          executors/share_board.cc executors/slurm.cc
  PUBLIC hack_jobs
  PRIVATE hack_access hack_child_process absl::strings CURL::libcurl nlohmann_json::nlohmann_json spdlog::spdlog)
hack_embed(hack_executors executors/kubernetes_job.json)
hack_library(serving
  SOURCES serving/copy_finder.cc serving/decoding_room.cc serving/memory_budget.cc serving/scoring_device.cc
          serving/served_model.cc serving/serving.cc
  PUBLIC hack_backbones hack_copies hack_inputs hack_scoring hack_store hack_telemetry hack_weights
  PRIVATE hack_gpu spdlog::spdlog)
hack_library(transfer
  SOURCES transfer/export.cc transfer/import.cc transfer/records.cc
  PUBLIC hack_inputs hack_store nlohmann_json::nlohmann_json
  PRIVATE hack_results absl::strings fmt::fmt)
hack_library(worker
  SOURCES worker/card_user.cc worker/daemon_link.cc worker/heartbeat.cc worker/messages.cc worker/rationing.cc
          worker/self_check.cc worker/sigterm.cc worker/worker.cc
  PUBLIC hack_jobs hack_worker_api
  PRIVATE hack_check hack_child_process hack_gpu hack_inputs hack_results spdlog::spdlog)
hack_library(stages
  SOURCES stages/alarms.cc stages/batcher.cc stages/copies.cc stages/crew.cc stages/draft_reader.cc stages/labels.cc
          stages/screen.cc
          stages/feature_tasks.cc stages/features.cc stages/finish.cc stages/fit.cc stages/forecast.cc
          stages/negatives.cc stages/patch_tasks.cc stages/patches.cc stages/plan.cc stages/regions.cc
          stages/review.cc stages/shots.cc stages/survey.cc
  PUBLIC hack_jobs
  PRIVATE hack_backbones hack_copies hack_inputs hack_screening hack_worker absl::strings spdlog::spdlog)
hack_library(operations
  SOURCES operations/activity.cc operations/aliases.cc operations/app.cc operations/boxes.cc
          operations/daemon.cc operations/datasets.cc operations/descriptors.cc operations/gate.cc operations/heat.cc
          operations/jobs.cc operations/layouts.cc operations/models.cc operations/reply.cc operations/requests.cc
          operations/responses.cc operations/scoring.cc operations/similar.cc operations/uploads.cc
  PUBLIC hack_access hack_api hack_jobs hack_serving absl::status
  PRIVATE hack_layout hack_report hack_similar hack_transfer hack_viewing spdlog::spdlog)
hack_library(review_operations
  SOURCES operations/browse.cc operations/decisions.cc operations/review_messages.cc
  PUBLIC hack_operations
  PRIVATE hack_review spdlog::spdlog)
hack_library(viewing_operations
  SOURCES operations/diff.cc operations/selection.cc operations/viewing.cc
  PUBLIC hack_operations
  PRIVATE hack_review hack_review_operations hack_similar hack_viewing spdlog::spdlog)
add_subdirectory(http)
hack_library(rpc
  SOURCES rpc/api_services.cc rpc/calls.cc rpc/health_service.cc rpc/listeners.cc rpc/worker_service.cc
  PUBLIC hack_operations
  PRIVATE hack_review_operations hack_viewing_operations hack_worker gRPC::grpc++_reflection spdlog::spdlog)

add_executable(hackd daemon.cc flags.cc main.cc served_files.cc tools.cc workforce.cc)
target_link_libraries(hackd PRIVATE hack_check hack_executors hack_gpu hack_http hack_rpc hack_stages hack_transfer hack_worker
  absl::strings CLI11::CLI11 gRPC::grpc++ spdlog::spdlog)

hack_optimise_lightly(hack_executors hack_jobs hack_weights hackd)
