#pragma once

#include <string>
#include <vector>

#include "client/volumes/source_file.h"
#include "hack/v1/review_service.pb.h"

namespace hack {

// One row of a decisions file. Its text is the file's own bytes, without the guards against formulas.
struct DecisionRow {
  std::string path;
  v1::Verdict verdict = v1::VERDICT_UNSPECIFIED;
  std::string new_class;  // for a relabelling alone
  std::string old_class;  // if given, it picks among the images that have the path
  std::size_t line = 0;
};

// Reads delimited text with the columns `path`, `decision` and perhaps `class` and `old_class`, among any
// others. Throws BrokenSource, which names the line.
std::vector<DecisionRow> ReadDecisions(const SharedFile& file);

}  // namespace hack
