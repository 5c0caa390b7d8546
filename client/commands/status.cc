#include "client/commands/steps.h"

namespace hack {

void Status(const Context& context) {
  Json shown{{"server", context.daemon.description()}};
  shown.update(ToJson(context.daemon.status()));
  if (const std::string& fault = context.daemon.status().gpu_fault(); !fault.empty())
    shown["gpu_fault"] = fault + "; scoring uses the CPU until the daemon is restarted";
  if (context.daemon.status().damaged_pages() > 0)
    shown["damage"] =
        "the store has changed pages, so answers may be wrong; stop the daemon and run `hackd verify`";
  if (context.daemon.status().has_caller()) {
    const v1::Caller& caller = context.daemon.status().caller();
    shown["token"] = caller.name();
    shown["role"] = caller.role();
    if (!caller.projects().empty())
      shown["projects"] = std::vector<std::string>(caller.projects().begin(), caller.projects().end());
  }
  context.printer.Object(shown);
}

}  // namespace hack
