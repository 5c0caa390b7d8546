#include "proto/wire/address.h"

#include <arpa/inet.h>

#include <string>

namespace hack {

bool IsLocal(std::string_view address) {
  const std::string host(address.substr(0, address.rfind(':')));
  if (address.starts_with("unix:") || host == "localhost" || host == "[::1]") return true;
  in_addr number{};
  return inet_pton(AF_INET, host.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == IN_LOOPBACKNET;
}

}  // namespace hack
