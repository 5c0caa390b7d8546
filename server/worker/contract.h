#pragma once

// What a worker and whoever starts it agree on, beside its flags.

namespace hack {

// In the environment, which other users cannot read, and never on the command line.
inline constexpr const char* kWorkerTokenVariable = "HACK_WORKER_TOKEN";
inline constexpr const char* kWorkerCertificateVariable = "HACK_WORKER_CERTIFICATE";

// The name in that certificate, whatever the daemon's address.
inline constexpr const char* kWorkerTlsName = "hackd";

// Exit statuses. A cluster retries a worker only if it fails, so being told to leave is no success.
inline constexpr int kWorkerLostDaemon = 69;
inline constexpr int kWorkerHadGpuFault = 70;  // it has told the daemon, so the next one takes more care
inline constexpr int kWorkerWasToldToLeave = 143;

}  // namespace hack
