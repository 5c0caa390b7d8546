#include "server/app/files.h"

namespace hack {

std::span<const AppFile> AppFiles() {
  static constexpr AppFile kFiles[] = {
  // NOLINT(modernize-avoid-c-arrays): the build says how many there are
#include "page_files.inc"
  };
  return kFiles;
}

}  // namespace hack
