#pragma once

#include <string>

namespace hack {

// Sends every line, gRPC's too, to standard error. `format` is "text" or "json".
void ConfigureLog(const std::string& format, const std::string& level);

// While it lives, this thread's JSON lines have one more field.
class LogField {
 public:
  LogField(std::string key, const std::string& value);
  LogField(const LogField&) = delete;
  LogField& operator=(const LogField&) = delete;
  ~LogField();

 private:
  std::string key_;
  std::string outer_;  // the value before
};

}  // namespace hack
