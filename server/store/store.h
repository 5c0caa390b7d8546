#pragma once

#include <filesystem>
#include <memory>

#include "server/store/alias_store.h"
#include "server/store/copy_store.h"
#include "server/store/dataset_store.h"
#include "server/store/decision_store.h"
#include "server/store/detail_store.h"
#include "server/store/draft_store.h"
#include "server/store/feature_store.h"
#include "server/store/file.h"
#include "server/store/import_store.h"
#include "server/store/job_store.h"
#include "server/store/list_store.h"
#include "server/store/model_store.h"
#include "server/store/picture_store.h"
#include "server/store/project_store.h"
#include "server/store/review_store.h"
#include "server/store/screening_store.h"
#include "server/store/upkeep.h"

namespace hack {

// Holds the folder for this process. Throws Error if another has it.
std::unique_ptr<File> LockDataFolder(const std::filesystem::path& folder);

// One data folder, locked for this process. Whatever a call has returned from survives power loss.
class Store {
 public:
  // Creates the folder if need be. Throws Error if another daemon has it, or a newer one wrote it.
  explicit Store(const std::filesystem::path& folder);
  // In memory, for a daemon that only scores. It can hold imported models, and no files.
  Store();
  ~Store();

  // Leaves words in the lock, for the error of any other daemon that tries the folder.
  void DescribeOwner(std::string_view description) const;

  Upkeep& upkeep() { return upkeep_; }
  DatasetStore& datasets() { return datasets_; }
  FeatureStore& features() { return features_; }
  JobStore& jobs() { return jobs_; }
  DraftStore& drafts() { return drafts_; }
  CopyStore& copies() { return copies_; }
  ReviewStore& reviews() { return reviews_; }
  ScreeningStore& screening() { return screening_; }
  DetailStore& details() { return details_; }
  ModelStore& models() { return models_; }
  ImportStore& imports() { return imports_; }
  AliasStore& aliases() { return aliases_; }
  DecisionStore& decisions() { return decisions_; }
  ListStore& lists() { return lists_; }
  PictureStore& pictures() { return pictures_; }
  ProjectStore& projects() { return projects_; }

 private:
  Store(std::unique_ptr<File> lock, const std::filesystem::path& file, const std::filesystem::path& packs);

  std::unique_ptr<File> lock_;
  std::unique_ptr<Database> database_;
  Upkeep upkeep_;
  DatasetStore datasets_;
  FeatureStore features_;
  JobStore jobs_;
  DraftStore drafts_;
  CopyStore copies_;
  ReviewStore reviews_;
  ScreeningStore screening_;
  DetailStore details_;
  ModelStore models_;
  ImportStore imports_;
  AliasStore aliases_;
  DecisionStore decisions_;
  ListStore lists_;
  PictureStore pictures_;
  ProjectStore projects_;
};

}  // namespace hack
