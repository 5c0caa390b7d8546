#include "server/telemetry/log.h"

#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink_registry.h>
#include <fmt/chrono.h>
#include <spdlog/mdc.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

namespace hack {
namespace {

class JsonLines final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& message, spdlog::memory_buf_t& out) override {
    nlohmann::ordered_json line{
        {"time", fmt::format("{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(message.time))},
        {"level", fmt::to_string(spdlog::level::to_string_view(message.level))},
        {"message", fmt::to_string(message.payload)}};
    for (const auto& [key, value] : spdlog::mdc::get_context()) line[key] = value;
    out.append(line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<JsonLines>(); }
};

// gRPC logs through Abseil, from threads that may outlast spdlog's registry.
class GrpcLines final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    logger_->log(
        entry.log_severity() >= absl::LogSeverity::kWarning ? spdlog::level::warn : spdlog::level::debug,
        "gRPC: {}", entry.text_message());
  }

 private:
  std::shared_ptr<spdlog::logger> logger_ = spdlog::default_logger();
};

}  // namespace

void ConfigureLog(const std::string& format, const std::string& level) {
  if (!spdlog::get("hackd")) {
    spdlog::set_default_logger(spdlog::stderr_color_mt("hackd"));
    static auto* const grpc_lines = new GrpcLines;
    absl::InitializeLog();
    absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
    absl::AddLogSink(grpc_lines);
  }
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$: %v");
  if (format == "json") spdlog::set_formatter(std::make_unique<JsonLines>());
  spdlog::set_level(spdlog::level::from_str(level));
}

LogField::LogField(std::string key, const std::string& value)
    : key_(std::move(key)), outer_(spdlog::mdc::get(key_)) {
  spdlog::mdc::put(key_, value);
}

LogField::~LogField() { outer_.empty() ? spdlog::mdc::remove(key_) : spdlog::mdc::put(key_, outer_); }

}  // namespace hack
