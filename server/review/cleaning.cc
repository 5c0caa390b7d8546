#include "server/review/cleaning.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace hack {
namespace {

constexpr std::int64_t kFatesAtOnce = 2048;

// A model of format 1 has no findings, but it has what two of them mean.
bool IsFoundTo(const Results& results, Finding finding) {
  if (finding == Finding::kMislabelled) return !results.suggested_class.empty();
  if (finding == Finding::kCopy) return !results.duplicate_of.empty();
  return Has(results, finding);
}

class Cleaner {
 public:
  Cleaner(Store& store, const ModelRecord& model, const std::set<Finding>& accepted,
          const std::function<void()>& check)
      : store_(store), model_(model), accepted_(accepted), check_(check) {
    if (accepted.contains(Finding::kCopy)) ChooseLastCopies();
  }

  Fate FateOf(const ImageRecord& image) const {
    const Fate fate = FateAsOriginal(image);
    const bool goes_as_copy = fate.kind != DecisionKind::kDrop && !decided_.contains(image.id) &&
                              Accepts(image, Finding::kCopy) && !last_copies_.contains(image.id);
    return goes_as_copy ? Fate{.kind = DecisionKind::kDrop, .accepted = Finding::kCopy} : fate;
  }

 private:
  bool Accepts(const ImageRecord& image, Finding finding) const {
    return accepted_.contains(finding) && IsFoundTo(image.results, finding);
  }

  Fate FateAsOriginal(const ImageRecord& image) const {
    if (const auto decided = decided_.find(image.id); decided != decided_.end()) return decided->second;
    for (const Finding finding : accepted_) {
      if (finding != Finding::kCopy && finding != Finding::kMislabelled && Accepts(image, finding))
        return {.kind = DecisionKind::kDrop, .accepted = finding};
    }
    if (!Accepts(image, Finding::kMislabelled)) return {};
    return {DecisionKind::kRelabel, image.results.suggested_class, Finding::kMislabelled};
  }

  // Where nothing else would be left of a picture, the best of its copies stays.
  void ChooseLastCopies() {
    using Merit = std::tuple<bool, CopyKind, double, std::int64_t>;  // the least is the best
    std::map<std::string, Merit> best;                               // by the original's path
    std::set<std::string> surviving;
    const ListQuery copies{.list = std::string(NameOf(Finding::kCopy))};
    for (Page page{.size = kFatesAtOnce};; check_()) {
      const std::vector<std::int64_t> ids = store_.lists().Browse(model_, copies, page, check_).image_ids;
      if (ids.empty()) break;
      for (const ImageRecord& copy : store_.models().Images(model_.id, ids)) {
        const Results& results = copy.results;
        if (results.duplicate_of.empty() || FateAsOriginal(copy).kind == DecisionKind::kDrop) continue;
        if (decided_.contains(copy.id)) surviving.insert(results.duplicate_of);
        const Merit merit(!results.suggested_class.empty(), ParseCopyKind(results.duplicate_kind),
                          results.norm, copy.id);
        Merit& leading = best.try_emplace(results.duplicate_of, merit).first->second;
        leading = std::min(leading, merit);
      }
      page.after = ids.back();
    }
    for (const auto& [original, merit] : best) {
      check_();
      if (!surviving.contains(original) && !OriginalStays(original))
        last_copies_.insert(std::get<std::int64_t>(merit));
    }
  }

  bool OriginalStays(const std::string& path) const {
    const std::vector<std::int64_t> ids = store_.lists().IdsAt(model_, {&path, 1}).front();
    return std::ranges::any_of(store_.models().Images(model_.id, ids), [&](const ImageRecord& image) {
      return image.results.duplicate_of.empty() && FateAsOriginal(image).kind != DecisionKind::kDrop;
    });
  }

  Store& store_;
  const ModelRecord& model_;
  const std::set<Finding>& accepted_;
  const std::function<void()>& check_;
  Fates decided_ = DecidedFates(store_, model_, check_);
  std::set<std::int64_t> last_copies_;
};

}  // namespace

// A decision that changes meanwhile comes again on a later page, and so does one that is taken back.
Fates DecidedFates(Store& store, const ModelRecord& model, const std::function<void()>& check) {
  Fates fates;
  for (Page page{.size = kFatesAtOnce};; check()) {
    const std::vector<DecisionRecord> decisions = store.decisions().List(model, 0, page);
    for (const DecisionRecord& decision : decisions) {
      fates[decision.image_id] = {decision.kind, decision.new_class};
      if (decision.kind == DecisionKind::kNone) fates.erase(decision.image_id);
      page.after = decision.id;
    }
    if (std::ssize(decisions) < page.size) return fates;
  }
}

std::set<Finding> AcceptedFindings(std::span<const std::string> words) {
  std::set<Finding> findings;
  for (const std::string& word : words) {
    if (word == kAnyFinding) {
      std::ranges::remove_copy(kFindings, std::inserter(findings, findings.end()), Finding::kRareGroup);
    } else {
      findings.insert(ParseFinding(word));
    }
  }
  return findings;
}

void ForEachFate(Store& store, const ModelRecord& model, const std::set<Finding>& accepted,
                 const std::function<void()>& check,
                 const std::function<void(const ImageRecord&, const Fate&)>& visit) {
  const Cleaner cleaner(store, model, accepted, check);
  for (Page page{.size = kFatesAtOnce};; check()) {
    const std::vector<ImageRecord> images = store.models().Ranking(model, {}, page);
    if (images.empty()) return;
    for (const ImageRecord& image : images) visit(image, cleaner.FateOf(image));
    page.after = images.back().id;
  }
}

}  // namespace hack
