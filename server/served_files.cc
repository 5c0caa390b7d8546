#include "server/served_files.h"

#include "proto/wire/text.h"
#include "server/transfer/model_file.h"

namespace hack {

ServedFiles::ServedFiles(const Backend& backend, const DaemonOptions& options) {
  for (const std::filesystem::path& file : options.served_files)
    backend.serving.Open(LoadModel(backend.store, options.limits, ToWire(options.served_project), file).name);
}

}  // namespace hack
