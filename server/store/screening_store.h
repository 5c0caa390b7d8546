#pragma once

#include <string>
#include <vector>

#include "server/store/review_store.h"

namespace hack {

// A class that is trained, or is a rival of one that is.
struct ClassInPlay : DraftClass {
  bool is_wanted = false;
};

// What a screened model learns before and after its classes are trained. Thread-safe. Saving a thing again
// changes nothing, and reading a damaged one throws Error.
class ScreeningStore {
 public:
  explicit ScreeningStore(Database& database) : database_(database) {}

  // By number.
  std::vector<ClassInPlay> Classes(const Draft& draft);
  std::vector<ClassInPlay> Unscreened(const Draft& draft);

  // Of a draft or a model. It is empty if there is none.
  void SaveOpinion(std::int64_t model_id, std::string_view opinion);
  std::string OpinionOf(std::int64_t model_id);

  void SaveBank(const Draft& draft, std::size_t number, std::string_view bank);
  std::string BankOf(const Draft& draft, std::size_t number);

  // Of a trained class: one for each distinct input, in hash order.
  std::vector<InputResults> ResultsOf(const Draft& draft, std::size_t number);
  std::string WeightsOf(const Draft& draft, std::size_t number);
  void SetThreshold(const Draft& draft, std::size_t number, double threshold);

 private:
  Database& database_;
};

}  // namespace hack
