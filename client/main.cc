#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <openssl/crypto.h>

#include <iostream>

#include "client/command_line.h"
#include "client/connection/connection.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/output/printer.h"

int main(int argc, char** argv) {
  // gRPC's threads may outlast main(), and would then free what OpenSSL's exit handler is freeing too.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  // gRPC's own lines repeat what a failure says, at each attempt to connect.
  absl::InitializeLog();
  if (std::getenv("GRPC_VERBOSITY") == nullptr) absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  try {
    const std::optional<hack::Invocation> invocation = hack::ParseCommandLine(argc, argv);
    if (!invocation) return 0;
    const hack::GlobalFlags& flags = invocation->flags;
    const hack::Printer printer(flags.json);
    if (invocation->command) {
      const hack::Connection daemon(flags.route, flags.project);
      invocation->command({daemon, printer});
    } else {
      hack::RequireServing(flags.route);
      printer.Outcome({{"status", "serving"}}, "serving");
    }
    if (!std::cout.flush()) throw hack::Failure("cannot write to standard output");
    return 0;
  } catch (const hack::WrongUsage& error) {
    hack::ReportError(error.what());
    return 2;
  } catch (const std::exception& error) {
    hack::ReportError(error.what());
    return 1;
  }
}
