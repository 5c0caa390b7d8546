#include "server/store/screening_store.h"

#include "server/results/json.h"
#include "server/store/columns.h"

namespace hack {
namespace {

ClassInPlay ReadClassInPlay(Row& row) { return {ReadDraftClass(row), row.Integer() != 0}; }

}  // namespace

std::vector<ClassInPlay> ScreeningStore::Classes(const Draft& draft) {
  return Snapshot(database_).All(ReadClassInPlay, "classes_in_play", draft.id, false);
}

std::vector<ClassInPlay> ScreeningStore::Unscreened(const Draft& draft) {
  return Snapshot(database_).All(ReadClassInPlay, "classes_in_play", draft.id, true);
}

void ScreeningStore::SaveOpinion(std::int64_t model_id, std::string_view opinion) {
  Session session(database_);
  session.Run("save_opinion", model_id, Blob(opinion));
  session.Commit();
}

std::string ScreeningStore::OpinionOf(std::int64_t model_id) {
  return Snapshot(database_).Find(ReadIfIntact, "load_opinion", model_id).value_or("");
}

void ScreeningStore::SaveBank(const Draft& draft, std::size_t number, std::string_view bank) {
  Session session(database_);
  session.Run("save_bank", draft.id, number, Blob(bank));
  session.Commit();
}

std::string ScreeningStore::BankOf(const Draft& draft, std::size_t number) {
  return Snapshot(database_).Find(ReadIfIntact, "load_bank", draft.id, number).value_or("");
}

std::vector<InputResults> ScreeningStore::ResultsOf(const Draft& draft, std::size_t number) {
  const auto read = [](Row& row) { return InputResults{row.Hash(), DecodeResults(row.Text())}; };
  return Snapshot(database_).All(read, "trained_results", draft.id, number);
}

std::string ScreeningStore::WeightsOf(const Draft& draft, std::size_t number) {
  const auto read = [](Row& row) { return row.Text(); };
  return Snapshot(database_).All(read, "trained_weights", draft.id, number).at(0);
}

void ScreeningStore::SetThreshold(const Draft& draft, std::size_t number, double threshold) {
  Session session(database_);
  session.Run("set_threshold", draft.id, number, threshold);
  session.Commit();
}

}  // namespace hack
