#pragma once

#include <filesystem>
#include <string>

namespace hack {

// Writes a page that leads straight on to `address`, and that only this user can read. A browser that is
// given the page keeps the address out of its arguments, which every user of the machine can see. The address
// must be percent-encoded. Returns the page's own address.
std::string WriteRedirect(const std::filesystem::path& page, const std::string& address);

// With the first command of $BROWSER that works, or else with xdg-open. The browser outlives this process.
// Returns false if none could be started.
bool OpenInBrowser(const std::string& address);

// For a part of an address. Only letters, digits, "-._~" and the characters of `kept` stay as they are.
std::string PercentEncoded(std::string_view text, std::string_view kept = "");

}  // namespace hack
