#pragma once

#include "server/inputs/limits.h"
#include "server/store/store.h"
#include "server/transfer/records.h"

// A whole model as one file: its settings, encoders, ranking, thumbnails and features. Neither direction
// holds more than one class in memory.

namespace hack {

void ExportModel(Store& store, const ModelRecord& model, const ByteSink& sink);

// Throws Error for an encoder that may not be used, or cannot be had.
using Vouch = std::function<void(const Architecture&)>;

// Makes the file the next version of `name`, or of the name in the file if that has no id. Throws Error,
// having added nothing, unless the file is whole and its model could be scored with.
ModelRecord ImportModel(Store& store, const Limits& limits, ResourceName name, ByteSource source,
                        const Vouch& vouch = {});

// The same for a daemon that only scores: the model keeps the name and version in the file, and only the
// thumbnails and features that finding a new image's original takes. The error names the file.
ModelRecord LoadModel(Store& store, const Limits& limits, const std::string& project,
                      const std::filesystem::path& file);

}  // namespace hack
