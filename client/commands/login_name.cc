#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "client/commands/steps.h"
#include "proto/wire/text.h"

namespace hack {

// In the order of Python's getpass.getuser(), so that both clients give one name.
std::string LoginName() {
  for (const char* variable : {"LOGNAME", "USER"}) {
    if (const char* const name = std::getenv(variable); name != nullptr && *name != '\0') return ToWire(name);
  }
  const passwd* const account = getpwuid(getuid());
  return account != nullptr ? ToWire(account->pw_name) : "";
}

}  // namespace hack
