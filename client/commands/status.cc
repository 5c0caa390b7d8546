#include "client/commands/steps.h"

namespace hack {

void Status(const Context& context) {
  Json shown{{"server", context.daemon.description()}};
  shown.update(ToJson(context.daemon.status()));
  context.printer.Object(shown);
}

}  // namespace hack
