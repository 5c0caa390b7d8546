#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/analysis/heat_map.h"
#include "server/store/draft_store.h"

namespace hack {

// Some of a class's files whose regions are not measured yet, in the order of their input hashes.
struct UnmeasuredFiles {
  std::vector<StoredFile> files;
  std::string first_hash;
  std::string last_hash;
};

// What a draft with --details learns of its images' patches. No image's patches are stored, but only each
// class's bank. Thread-safe. Saving a thing again changes nothing.
class DetailStore {
 public:
  explicit DetailStore(Database& database) : database_(database) {}

  // Of the classes that are not trained yet, the largest first. A class whose bank is empty is in neither.
  std::vector<DraftClass> WithoutBanks(const Draft& draft);
  std::vector<DraftClass> WithBanks(const Draft& draft);

  // Up to `count` files with distinct inputs, chosen and ordered by hash.
  std::vector<StoredFile> Sample(const Draft& draft, std::size_t number, std::int64_t count);
  // Up to `count`, from that hash on.
  UnmeasuredFiles Unmeasured(const Draft& draft, std::size_t number, std::string_view from,
                             std::int64_t count);

  // A bank is empty for a class that has too few pictures for one. Reading a damaged one throws Error.
  void SaveBank(const Draft& draft, std::size_t number, std::string_view bank);
  std::string BankOf(const Draft& draft, std::size_t number);

  // They are saved by file id, and read in hash order.
  void SaveRegions(const Draft& draft, std::size_t number, const std::map<std::int64_t, Regions>& regions);
  std::vector<Regions> RegionsOf(const Draft& draft, std::size_t number);

  std::string PathOf(const Draft& draft, std::int64_t file_id);

  // Gives the finding `defect`, once the classes have their thresholds.
  void MarkDefects(const Draft& draft);

 private:
  Database& database_;
};

}  // namespace hack
