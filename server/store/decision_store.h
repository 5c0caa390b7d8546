#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/records.h"

namespace hack {

class Database;

// Stored by number, which is also that of hack.v1.Verdict.
enum class DecisionKind : std::uint8_t { kNone = 0, kKeep = 1, kDrop = 2, kRelabel = 3 };

// A decision as it falls on one image of one model. A relabel to the class that the image is in reads as
// kKeep.
struct DecisionRecord {
  std::int64_t id = 0;
  std::int64_t image_id = 0;
  std::string path;
  std::string class_name;
  DecisionKind kind = DecisionKind::kNone;  // which with a revision means that it was taken back
  std::string new_class;
  std::string author;
  Milliseconds time = 0;
  std::int64_t revision = 0;
};

struct WantedDecision {
  std::int64_t image_id = 0;
  DecisionKind kind = DecisionKind::kNone;
  std::string new_class;
  // It is passed over unless the image's decision has this revision, or for 0, unless there is none.
  std::optional<std::int64_t> if_revision;
};

struct RecordedDecisions {
  struct Change {
    DecisionRecord before;
    DecisionRecord after;
  };
  std::vector<Change> changes;  // one for each image, in the order of their first decisions
  std::int64_t passed_over_count = 0;
};

struct ReviewTally {
  struct List {
    std::int64_t image_count = 0;
    std::int64_t decided_count = 0;
  };
  std::int64_t revision = 0;
  std::int64_t kept_count = 0;
  std::int64_t dropped_count = 0;
  std::int64_t relabelled_count = 0;
  std::map<std::string, List, std::less<>> lists;  // by the names of ListQuery::list; none is empty
};

// What people have decided about images. A decision belongs to a project, a data set's name and a file's
// hash, and is read and written through any model of that data set. Thread-safe. A model that has been
// deleted throws Error.
class DecisionStore {
 public:
  enum class Commit : std::uint8_t { kYes, kNo };

  explicit DecisionStore(Database& database) : database_(database) {}

  // Records all of them in order, or none. Throws Error for an unknown image, or a model with no hashes.
  RecordedDecisions Record(const ModelRecord& model, std::span<const WantedDecision> wanted,
                           const std::string& author, Commit commit);

  // Oldest first. With `after_revision`, those that were taken back are among them.
  std::vector<DecisionRecord> List(const ModelRecord& model, std::optional<std::int64_t> after_revision,
                                   Page page);
  // One for each image, which is blank if nobody has ever decided on it.
  std::vector<DecisionRecord> On(const ModelRecord& model, std::span<const ImageRecord> images);
  ReviewTally Tally(const ModelRecord& model);

 private:
  Database& database_;
};

}  // namespace hack
